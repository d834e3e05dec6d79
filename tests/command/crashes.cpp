// A compiler that crashes without a word, in the way that its first argument names.
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

namespace cc {
int *volatile nowhere;
void (*volatile nothing)();
volatile size_t many = 4096;

void fold() { *nowhere = 1; }
void copy() { memset(nowhere, 1, many); }
void call() { nothing(); }
void give_up() { abort(); }
void look_up() { std::vector<int>().at(many); }
void walk();
void visit() { walk(); }
void walk() { visit(); }

void raise_again(int signal) {
    std::signal(signal, SIG_DFL);
    raise(signal);
}
}  // namespace cc

int main(int, char **words) {
    std::string way = words[1];
    if (way == "fold") cc::fold();
    if (way == "copy") cc::copy();
    if (way == "call") cc::call();
    if (way == "give_up") cc::give_up();
    if (way == "look_up") cc::look_up();
    if (way == "walk") cc::walk();
    if (way == "thread") std::thread(cc::fold).join();
    if (way == "handler") std::signal(SIGSEGV, cc::raise_again), cc::fold();
    if (way == "sent") kill(getpid(), SIGSEGV);
}
