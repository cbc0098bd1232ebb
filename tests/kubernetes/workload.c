/* Causes a known number of page faults, and then waits to be stopped.
 * usage: workload [once FAULTS | each-second FAULTS | crash FAULTS MARK]
 * `crash` fails after its faults, unless the file MARK shows that it has done so before. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BATCH_PAGES 250

static void cause_faults(long n_faults) {
    size_t page = (size_t)getpagesize(), size = BATCH_PAGES * page;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (long i = 0; i < n_faults; i++) {
        if (i % BATCH_PAGES == 0) {
            madvise(pages, size, MADV_DONTNEED);
            usleep(1); /* The pods then take turns often, as services do. */
        }
        ((volatile char *)pages)[(size_t)(i % BATCH_PAGES) * page] = 1;
    }
    munmap(pages, size);
}

static void leave(int number) {
    (void)number;
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv) {
    signal(SIGTERM, leave); /* A container's first process ignores it by default. */
    while (argc > 2) {
        cause_faults(strtol(argv[2], NULL, 10));
        if (strcmp(argv[1], "each-second") != 0)
            break;
        sleep(1);
    }
    if (argc > 3 && open(argv[3], O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0)
        return EXIT_FAILURE;
    if (argc > 2 && write(STDOUT_FILENO, "done\n", 5) < 0)
        return EXIT_FAILURE;
    for (;;)
        pause();
}
