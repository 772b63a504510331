/* A pool of threads. The caller takes tasks too, so it waits for no worker that is asleep. */

#ifndef FERRULE_NO_THREADS
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

/* More threads would be idle, as no kernel has more workgroups. */
enum { FERRULE_MOST_THREADS = 64 };
/* Spin for about 0.1 ms: the next kernel comes sooner than a sleeping thread wakes. */
enum { FERRULE_SPINS = 1 << 12 };

typedef struct ferrule_pool {
  /* The job. It changes only while no task is unclaimed or unfinished. */
  ferrule_task *task;
  void *work;
  int count;
  atomic_int unclaimed, unfinished, sleepers;
  atomic_bool is_closing;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  int started;
  pthread_t workers[FERRULE_MOST_THREADS];
} ferrule_pool;

/* Runs one task, if any is left. */
static inline bool ferrule_help(ferrule_pool *pool) {
  int left = atomic_load(&pool->unclaimed);
  while (left > 0 && !atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1)) continue;
  if (left <= 0) return false;
  pool->task(pool->work, pool->count - left);
  atomic_fetch_sub(&pool->unfinished, 1);
  return true;
}

static inline void *ferrule_worker(void *shared) {
  ferrule_pool *pool = shared;
  for (int idle = 0; !atomic_load(&pool->is_closing); idle++) {
    if (ferrule_help(pool)) {
      idle = 0;
    } else if (idle < FERRULE_SPINS) {
      ferrule_pause();
    } else {
      pthread_mutex_lock(&pool->lock);
      atomic_fetch_add(&pool->sleepers, 1);
      if (!atomic_load(&pool->unclaimed) && !atomic_load(&pool->is_closing))
        pthread_cond_wait(&pool->wake, &pool->lock);
      atomic_fetch_sub(&pool->sleepers, 1);
      pthread_mutex_unlock(&pool->lock);
      idle = 0;
    }
  }
  return NULL;
}

static inline void ferrule_wake(ferrule_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->lock);
}

static inline void ferrule_pool_for(void *context, int count, ferrule_task *task, void *work) {
  ferrule_pool *pool = context;
  pool->task = task;
  pool->work = work;
  pool->count = count;
  atomic_store(&pool->unfinished, count);
  atomic_store(&pool->unclaimed, count);
  if (atomic_load(&pool->sleepers)) ferrule_wake(pool);
  while (ferrule_help(pool)) continue;
  for (unsigned waited = 0; atomic_load(&pool->unfinished); waited++) {
    if (waited < FERRULE_SPINS)
      ferrule_pause();
    else
      sched_yield();
  }
}

/* Gives null if the caller is to work alone. The workers get none of the program's signals. */
static inline ferrule_pool *ferrule_start_pool(int threads) {
  cpu_set_t cores;
  if (!threads && !sched_getaffinity(0, sizeof cores, &cores)) threads = CPU_COUNT(&cores);
  ferrule_pool *pool = threads > 1 ? calloc(1, sizeof *pool) : NULL;
  if (!pool) return NULL;
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->wake, NULL);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  while (pool->started + 1 < threads && pool->started + 1 < FERRULE_MOST_THREADS &&
         !pthread_create(&pool->workers[pool->started], NULL, ferrule_worker, pool))
    pool->started++;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return pool;
}

static inline void ferrule_end_pool(ferrule_pool *pool) {
  atomic_store(&pool->is_closing, true);
  ferrule_wake(pool);
  for (int n = 0; n < pool->started; n++) pthread_join(pool->workers[n], NULL);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->lock);
  free(pool);
}
#endif
