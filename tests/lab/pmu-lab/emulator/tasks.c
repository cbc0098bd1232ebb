// SPDX-License-Identifier: GPL-2.0-only
/*
 * The load "tasks". Each CPU keeps the time for which it runs tasks. Now and then
 * it single-steps one, and that trace stands for all user time since the last.
 */
#include <linux/hrtimer.h>
#include <linux/kdebug.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/prandom.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <trace/events/sched.h>
#include <asm/debugreg.h>

#include "lab.h"

#define MEAN_GAP_NS	(500 * NSEC_PER_USEC)	/* of user time between traces */
#define CLOSE_GAP_NS	(80 * NSEC_PER_USEC)	/* the same, after a counter has started */
#define CLOSE_NS	(2 * NSEC_PER_MSEC)
#define MIN_TIMER_NS	(10 * NSEC_PER_USEC)
#define IDLE		LAB_WALL		/* as a mode: neither task clock runs */
#define STALL_SLOTS	16

/* What a thread's last trace on a CPU showed. It holds until the next. */
struct stalls {
	pid_t thread;
	u64 cycles_per_ms[LAB_SUPPLIERS];
};

struct watcher {
	raw_spinlock_t lock;		/* for what other CPUs read: the next four */
	enum lab_clock mode;
	u64 since;
	struct lab_time time;
	struct lab_sampled total;

	u64 traced_until, next_trace, close_until;	/* on the user clock */
	struct rnd_state random;
	struct hrtimer timer;
	bool stepping;			/* the last return to user mode had our trap flag */
	unsigned int steps;
	struct lab_step trace[LAB_TRACE_STEPS];
	struct stalls stalls[STALL_SLOTS];
};

static DEFINE_PER_CPU(struct watcher, watchers) = { .lock = __RAW_SPIN_LOCK_UNLOCKED(lock) };
static bool following, ever_followed;

static void set_mode(struct watcher *w, enum lab_clock mode)
{
	u64 now;

	raw_spin_lock(&w->lock);
	now = ktime_get_ns();
	/* A step is one instruction. Its time is nearly all the trap's. */
	w->time.ns[w->mode] += w->mode == LAB_USER && w->stepping ? 1 : now - w->since;
	w->since = now;
	w->mode = mode;
	raw_spin_unlock(&w->lock);
}

void lab_read_task_clocks(int cpu, struct lab_time *time)
{
	struct watcher *w = per_cpu_ptr(&watchers, cpu);
	unsigned long flags;

	if (!READ_ONCE(ever_followed))
		return;
	raw_spin_lock_irqsave(&w->lock, flags);
	time->ns[LAB_USER] = w->time.ns[LAB_USER];
	time->ns[LAB_KERNEL] = w->time.ns[LAB_KERNEL];
	if (w->mode == LAB_KERNEL || (w->mode == LAB_USER && !w->stepping))
		time->ns[w->mode] += ktime_get_ns() - w->since;
	raw_spin_unlock_irqrestore(&w->lock, flags);
}

bool lab_has_followed_tasks(void)
{
	return READ_ONCE(ever_followed);
}

u64 lab_sampled_count(int cpu, const struct lab_rate *rate)
{
	struct watcher *w = per_cpu_ptr(&watchers, cpu);
	unsigned long flags;
	u64 count;

	raw_spin_lock_irqsave(&w->lock, flags);
	count = lab_weigh(rate, &w->total);
	raw_spin_unlock_irqrestore(&w->lock, flags);
	return count;
}

static void credit(struct watcher *w, const struct lab_sampled *sampled)
{
	int request, s;

	raw_spin_lock(&w->lock);
	for (s = 0; s < LAB_SUPPLIERS; s++) {
		w->total.stalled_cycles[s] += sampled->stalled_cycles[s];
		for (request = 0; request < LAB_TRANSFERS; request++)
			w->total.requests[request][s] += sampled->requests[request][s];
	}
	raw_spin_unlock(&w->lock);
	lab_count_sampled(sampled);
}

static struct stalls *stalls_of_current(struct watcher *w)
{
	return &w->stalls[current->pid % STALL_SLOTS];
}

/*
 * A miss does not slow the guest. So work out the share of time that a core would wait, at one
 * cycle for each instruction, and give the stalls that share of the cycles that do pass.
 */
static void note_stalls(struct watcher *w, const u64 *reads, u64 instructions)
{
	u64 cycles = LAB_CYCLES_PER_US(smp_processor_id()) * USEC_PER_MSEC, needed = instructions;
	struct stalls *stalls = stalls_of_current(w);
	int s;

	for (s = 0; s < LAB_SUPPLIERS; s++)
		needed += reads[s] * lab_latency[s];
	for (s = 0; s < LAB_SUPPLIERS; s++)
		stalls->cycles_per_ms[s] = mul_u64_u64_div_u64(cycles, reads[s] * lab_latency[s], needed);
	stalls->thread = needed > instructions ? current->pid : 0;
}

/* They come with the cycles and not with the traces, or they could exceed the cycles. */
static void credit_stalls(struct watcher *w, u64 user_ns)
{
	const struct stalls *stalls = stalls_of_current(w);

	if (stalls->thread == current->pid) {
		struct lab_sampled sampled = {};
		int s;

		for (s = 0; s < LAB_SUPPLIERS; s++)
			sampled.stalled_cycles[s] = stalls->cycles_per_ms[s] * user_ns / NSEC_PER_MSEC;
		credit(w, &sampled);
	}
}

/* The gap is random, so that it cannot fall in step with a loop. */
static void plan_next_trace(struct watcher *w)
{
	u64 now = w->time.ns[LAB_USER], gap = now < w->close_until ? CLOSE_GAP_NS : MEAN_GAP_NS;

	w->steps = 0;
	w->traced_until = now;
	w->next_trace = now + gap / 2 + prandom_u32_state(&w->random) % gap;
}

/* A counter has started on this CPU, and may stop within the usual gap. Interrupts are off. */
void lab_trace_closely(void)
{
	struct watcher *w = this_cpu_ptr(&watchers);
	bool was_close = w->time.ns[LAB_USER] < w->close_until;

	if (!READ_ONCE(following))
		return;
	w->close_until = w->time.ns[LAB_USER] + CLOSE_NS;
	if (!was_close) {
		plan_next_trace(w);
		hrtimer_try_to_cancel(&w->timer);
	}
}

static void finish_trace(struct watcher *w)
{
	u64 instructions = w->time.ns[LAB_USER] - w->traced_until;
	struct lab_sampled sampled = {};

	if (lab_serve_trace(w->trace, instructions, &sampled)) {
		credit(w, &sampled);
		note_stalls(w, sampled.requests[LAB_DEMAND_READ], instructions);
	}
	plan_next_trace(w);
}

/* The trap flag is set only while the CPU is in user mode, so the kernel never sees it. */
void lab_enter_from_user(struct pt_regs *regs)
{
	struct watcher *w = this_cpu_ptr(&watchers);
	u64 user_ns = w->time.ns[LAB_USER];

	if (w->mode != LAB_USER)
		return;
	/* The tracing is the emulator's work, not the task's. */
	set_mode(w, w->stepping ? IDLE : LAB_KERNEL);
	if (w->stepping)
		regs->flags &= ~X86_EFLAGS_TF;
	else
		credit_stalls(w, w->time.ns[LAB_USER] - user_ns);
}

static bool trace_is_due(const struct watcher *w)
{
	return w->time.ns[LAB_USER] + MIN_TIMER_NS >= w->next_trace;
}

void lab_exit_to_user(struct pt_regs *regs)
{
	struct watcher *w = this_cpu_ptr(&watchers);

	w->stepping = false;
	if (!READ_ONCE(following))
		return;

	if (trace_is_due(w)) {
		w->stepping = !(regs->flags & X86_EFLAGS_TF) && lab_decode(regs, &w->trace[w->steps]);
		if (!w->stepping)
			plan_next_trace(w);
	}
	if (w->stepping)
		regs->flags |= X86_EFLAGS_TF;
	else if (!hrtimer_is_queued(&w->timer))
		hrtimer_start(&w->timer, w->next_trace - w->time.ns[LAB_USER], HRTIMER_MODE_REL_PINNED_HARD);
	set_mode(w, LAB_USER);
}

/* It is there only to interrupt the task. */
static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

static int on_trap(struct notifier_block *block, unsigned long reason, void *data)
{
	struct watcher *w = raw_cpu_ptr(&watchers);
	struct die_args *args = data;

	if (reason != DIE_DEBUG || !w->stepping || !user_mode(args->regs) ||
	    !(*(unsigned long *)args->err & DR_STEP))
		return NOTIFY_DONE;
	if (++w->steps == LAB_TRACE_STEPS)
		finish_trace(w);
	return NOTIFY_STOP;
}

static void start_running(struct task_struct *task)
{
	struct watcher *w = this_cpu_ptr(&watchers);

	w->stepping = false;
	w->steps = 0;
	set_mode(w, READ_ONCE(following) && !is_idle_task(task) ? LAB_KERNEL : IDLE);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	start_running(next);
}

static void on_change_of_load(void *data)
{
	start_running(current);
}

static int start_watching(void)
{
	static struct notifier_block trap_notifier = { .notifier_call = on_trap };
	int cpu;

	for_each_possible_cpu(cpu) {
		struct watcher *w = per_cpu_ptr(&watchers, cpu);

		prandom_seed_state(&w->random, cpu);
		hrtimer_init(&w->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		w->timer.function = on_timer;
	}
	return register_trace_sched_switch(on_switch, NULL) ?: register_die_notifier(&trap_notifier);
}

/* Fails in a kernel without tracepoints. */
int lab_follow_tasks(bool follow)
{
	int err = ever_followed ? 0 : start_watching();

	if (err)
		return err;
	WRITE_ONCE(ever_followed, true);
	WRITE_ONCE(following, follow);
	on_each_cpu(on_change_of_load, NULL, true);
	return 0;
}
