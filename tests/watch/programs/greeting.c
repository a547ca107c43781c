/* The tests build this with other C libraries, and with sanitizers. */
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t greeted = PTHREAD_COND_INITIALIZER;
static int greetings;

static void* greet(void* unused) {
  pthread_mutex_lock(&mutex);
  ++greetings;
  pthread_cond_signal(&greeted);
  pthread_mutex_unlock(&mutex);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_mutex_lock(&mutex);
  pthread_create(&thread, NULL, greet, NULL);
  /* ThreadSanitizer reports a race unless it too sees this wait. */
  while (greetings == 0) pthread_cond_wait(&greeted, &mutex);
  ++greetings;
  pthread_mutex_unlock(&mutex);
  pthread_join(thread, NULL);
  printf("%d greetings\n", greetings);
  return 0;
}
