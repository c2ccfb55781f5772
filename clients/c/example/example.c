/* Without a code, hosts a lobby and answers one greeting. With one, joins and greets.
 *
 *   example http://127.0.0.1:7780
 *   example http://127.0.0.1:7780 K7QM2X
 */
#include <stdio.h>

#include "muster.h"

#ifdef _WIN32
#include <windows.h>
static void wait_for_next_frame(void) { Sleep(16); }
#else
#include <poll.h>
static void wait_for_next_frame(void) { poll(NULL, 0, 16); }
#endif

enum outcome { PLAYING = -1, WON = 0, FAILED = 1 };

static enum outcome handle(muster_client client, const muster_event *event) {
  muster_lobby lobby = {0};
  muster_get_lobby(client, event->lobby_id, &lobby);
  switch (event->kind) {
  case MUSTER_RESULT:
  case MUSTER_DISCONNECTED:
    if (!*event->error) break;
    fprintf(stderr, "%s: %s\n", event->error, event->text);
    return FAILED;
  case MUSTER_JOINED:
    if (lobby.is_owner) printf("join with the code %s\n", lobby.code);
    else muster_send(client, MUSTER_HOST, 0, MUSTER_RELIABLE, "hello", 5);
    break;
  case MUSTER_MESSAGE:
    printf("got \"%.*s\"\n", (int)event->size, (const char *)event->data);
    if (lobby.is_owner) muster_send(client, event->player_id, 0, MUSTER_RELIABLE, "welcome", 7);
    return WON;
  }
  return PLAYING;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: example SERVER [CODE]\n");
    return FAILED;
  }
  muster_config config = {.server = argv[1], .game = "example"};
  muster_client client = muster_open(&config);
  muster_sign_in_guest(client, "Dennis", NULL);
  if (argc > 2) muster_join_code(client, argv[2], NULL);
  else muster_create(client, 4, NULL, NULL);

  enum outcome outcome = PLAYING;
  while (outcome == PLAYING) {
    muster_event event;
    while (outcome == PLAYING && muster_poll(client, &event) > 0) outcome = handle(client, &event);
    fflush(stdout);
    wait_for_next_frame();
  }
  muster_close(client, 0);
  return outcome;
}
