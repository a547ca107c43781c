#pragma once

// Each line that these print has an address as its file counts them, and then the path of that file.
extern "C" {

void print_address(const void* address);
/// Prints its caller's stack, innermost first, and ends the process.
void print_stack();
/// The same, but it leaves out its caller, as a hook would leave out itself.
void print_stack_of_caller();
}
