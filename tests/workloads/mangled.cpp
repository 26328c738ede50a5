// Spends its time in a function whose name has to be demangled.
#include "work.h"

namespace shapes
{
template <typename Number> struct Circle {
    NOINLINE void grow(Number milliseconds)
    {
        spin_for(milliseconds);
    }
};
} // namespace shapes

int main()
{
    shapes::Circle<long>().grow(200);
}
