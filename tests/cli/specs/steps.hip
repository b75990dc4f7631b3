// Appends a decimal digit, so that the result shows each launch and their order.
__global__ void push(int *number, int digit) { *number = *number * 10 + digit; }

__global__ void look(const int *) {}
