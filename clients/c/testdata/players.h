/* Players of a card game, all polled by one thread, and the means to wait for them. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <time.h>

#include "muster.h"

#define CHECK(holds) \
  do { \
    if (!(holds)) { \
      fprintf(stderr, "%s:%d: %s\nthe last result: %s %s\n", __FILE__, __LINE__, #holds, last.error, last.json); \
      _Exit(1); \
    } \
  } while (0)

/* Polls every player until a condition holds. */
#define UNTIL(holds) \
  for (time_t began = time(NULL); !(holds); frame()) CHECK(time(NULL) - began < 45 && #holds)

typedef struct seen {
  char lobby_id[64], player_id[64], name[64], text[256], json[4096], error[32];
  int count;
  int64_t peer;
} seen;

typedef struct player {
  muster_client client;
  char id[64], world[64], hand[64], hands[256];
  int playing, hosting;
  /* The latest event of each kind. A message's bytes are its text. */
  seen events[64];
  muster_request answered;
} player;

static const char *server, *game;
static player players[8];
static int player_count;
static seen last;
static thrd_t game_thread;

#define COPY(to, from) snprintf(to, sizeof to, "%s", from)
#define COPY_BYTES(to, data, size) snprintf(to, sizeof to, "%.*s", (int)(size), (const char *)(data))

static int is(const char *text, const char *wanted) { return text && !strcmp(text, wanted); }

static const char *at(const char *json, const char *path) {
  static char value[2048];
  muster_json_get(json, path, value, sizeof value);
  return value;
}

static void frame(void) {
  for (player *p = players; p < players + player_count; p++) {
    for (muster_event e; muster_poll(p->client, &e) > 0;) {
      seen *s = &p->events[e.kind];
      COPY(s->lobby_id, e.lobby_id), COPY(s->player_id, e.player_id), COPY(s->name, e.name);
      COPY(s->text, e.text), COPY(s->json, e.json), COPY(s->error, e.error);
      s->count++, s->peer = e.peer;
      if (e.kind == MUSTER_MESSAGE) COPY_BYTES(s->text, e.data, e.size);
      if (e.kind == MUSTER_RESULT) p->answered = e.request;
    }
  }
  poll(NULL, 0, 5);
}

/* Waits for a request's result, leaves it in last, and gives its error. */
static const char *outcome(player *p, muster_request request) {
  CHECK(request > 0);
  UNTIL(p->answered == request);
  last = p->events[MUSTER_RESULT];
  return last.error;
}

#define OK(p, request) CHECK(is(outcome(p, request), ""))

static player *calling(void *user) {
  player *p = user;
  muster_event event;
  CHECK(thrd_equal(thrd_current(), game_thread));
  CHECK(muster_poll(p->client, &event) == MUSTER_ERR_IN_CALLBACK);
  CHECK(muster_close(p->client, 0) == MUSTER_ERR_IN_CALLBACK);
  return p;
}

static void on_save(void *user) {
  player *p = calling(user);
  for (const char *c = p->world; *c; c++) CHECK(muster_write(p->client, c, 1) == 0);
}

static void on_report(void *user) {
  player *p = calling(user);
  CHECK(muster_write(p->client, p->hand, strlen(p->hand)) == 0);
}

static void on_pause(void *user) {
  player *p = calling(user);
  CHECK(muster_write(p->client, "x", 1) == MUSTER_ERR_IN_CALLBACK);
  p->playing = p->hosting = 0;
}

static void on_load(void *user, const void *world, size_t size) { COPY_BYTES(calling(user)->world, world, size); }
static void on_restore(void *user, const void *hand, size_t size) { COPY_BYTES(calling(user)->hand, hand, size); }
static void on_admit(void *user, const muster_report *report) { strncat(calling(user)->hands, report->data, report->size); }

static void on_resume(void *user, const muster_report *reports, size_t count) {
  player *p = calling(user);
  p->playing = 1, p->hosting = count > 0, *p->hands = 0;
  for (size_t i = 0; i < count; i++) on_admit(p, &reports[i]);
}

static player *open_player(void) {
  player *p = &players[player_count++];
  muster_config config = {
      .server = server, .game = game, .links = {.route = "websocket"},
      .migration = {p, on_save, on_report, on_pause, on_load, on_resume, on_admit, on_restore, 100},
  };
  p->client = muster_open(&config);
  return p;
}

/* The same name is the same guest. */
static player *guest(const char *name) {
  player *p = open_player();
  char device[64];
  snprintf(device, sizeof device, "the secret of the device of %s", name);
  OK(p, muster_sign_in_guest(p->client, name, device));
  COPY(p->id, muster_player_id(p->client));
  return p;
}
