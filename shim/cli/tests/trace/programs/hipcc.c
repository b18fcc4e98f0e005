// Registers and launches a kernel, as the host code that hipcc generates does.
typedef struct {
  unsigned x, y, z;
} dim3;

void __hipRegisterFunction(void*, void*, const char*, const char*);
int hipLaunchKernel(void*, dim3, dim3, void**, unsigned long, void*);

int main(void) {
  __hipRegisterFunction(0, main, "_Z4stepPf", "_Z4stepPf");
  return hipLaunchKernel(main, (dim3){1, 2, 3}, (dim3){4, 5, 6}, 0, 7, (void*)8);
}
