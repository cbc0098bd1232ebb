/* Starts a thread on each of the CPUs, which reads memory of its own for a small part of the time.
 * It prints a line when all have theirs. usage: reader CPU... */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* It reads eight distant pages by turns, and so on through 32 MiB, twice the lab's L3 cache. Thus
 * a few reads are a fair sample of all pages, and the emulator seldom misses its TLB. */
#define PAGE_BYTES 4096UL
#define N_STREAMS 8UL
#define STREAM_PAGES 1025UL
#define READS_PER_PAGE 16UL
#define N_READS (N_STREAMS * STREAM_PAGES * READS_PER_PAGE)

static pthread_barrier_t all_have_memory;

static char *address_of(char *memory, size_t read) {
    return memory + read % N_STREAMS * STREAM_PAGES * PAGE_BYTES +
           read % N_READS / N_STREAMS * (PAGE_BYTES / READS_PER_PAGE);
}

static void *read_for_ever(void *cpu) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(strtoul(cpu, NULL, 10), &cpus);
    if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0)
        err(EXIT_FAILURE, "cannot run on CPU %s", (char *)cpu);
    char *memory = malloc(N_STREAMS * STREAM_PAGES * PAGE_BYTES), *next = memory;
    if (!memory)
        err(EXIT_FAILURE, "cannot allocate");
    for (size_t i = 0; i < N_READS; i++)
        *(char **)address_of(memory, i) = address_of(memory, i + 1);
    pthread_barrier_wait(&all_have_memory);
    for (;;) {
        for (size_t i = 0; i < N_READS; i++)
            next = *(char *volatile *)next;
        usleep(35000);
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_barrier_init(&all_have_memory, NULL, (unsigned)argc);
    for (int i = 1; i < argc; i++)
        if (pthread_create(&thread, NULL, read_for_ever, argv[i]) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    pthread_barrier_wait(&all_have_memory);
    puts("ready");
    pause();
}
