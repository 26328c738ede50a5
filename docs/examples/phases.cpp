// c++ phases.cpp $(pkg-config --cflags --libs cohort) && cohort stat --per-region ./a.out
#include <cohort.h>
#include <cstdio>
#include <map>

int main()
{
    std::map<unsigned, unsigned> squares;
    {
        cohort::scope region("warm-up");
        for (unsigned i = 0; i < 200000; i++)
            squares[i * 7919 % 200003] = i * i;
    }
    std::size_t found = 0;
    for (int round = 0; round < 5; round++) {
        cohort::scope region("steady");
        for (unsigned i = 0; i < 200000; i++)
            found += squares.count(i * 31 % 200003);
    }
    std::printf("%zu\n", found);
}
