// What clang compiles for the recording large.data: all of the standard library's headers, and a regex.
#include <bits/stdc++.h>

int main()
{
    return std::regex_match("a", std::regex("a+"));
}
