// Runs its arguments four times, each time in another way and with none of its own variables.
#define _GNU_SOURCE
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char** arguments) {
  char *own[] = {"OWN=1", NULL}, **command = arguments + 1;
  pid_t child;
  posix_spawn(&child, *command, NULL, NULL, command, own), wait(NULL);
  posix_spawnp(&child, *command, NULL, NULL, command, own + 1), wait(NULL);
  if (vfork() == 0) _exit(execve(*command, command, own));
  wait(NULL);
  clearenv();
  return execv(*command, command);
}
