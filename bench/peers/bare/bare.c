// The floor for a relay: a batched UDP forwarder with no protocol and no table.
// It sends each datagram to its sender's address with the last bit flipped.
// Usage: bare PORT, which it binds on 127.0.0.1.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { BATCH = 64, SIZE = 1600 };

int main(int argc, char **argv) {
  static char data[BATCH][SIZE];
  static struct sockaddr_in from[BATCH];
  static struct iovec parts[BATCH];
  static struct mmsghdr messages[BATCH];
  if (argc != 2) return 2;

  int fd = socket(AF_INET, SOCK_DGRAM, 0), buffer = 4 << 20;
  struct sockaddr_in self = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {0}};
  setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &buffer, sizeof buffer);
  if (bind(fd, (struct sockaddr *)&self, sizeof self)) {
    perror("bind");
    return 1;
  }
  for (int n = BATCH;;) {
    for (int i = 0; i < n; i++) {
      parts[i] = (struct iovec){data[i], SIZE};
      messages[i].msg_hdr = (struct msghdr){.msg_name = &from[i], .msg_namelen = sizeof from[i], .msg_iov = &parts[i], .msg_iovlen = 1};
    }
    n = recvmmsg(fd, messages, BATCH, MSG_WAITFORONE, NULL);
    for (int i = 0; i < n; i++) {
      parts[i].iov_len = messages[i].msg_len;
      from[i].sin_addr.s_addr ^= htonl(1);
    }
    if (n > 0) sendmmsg(fd, messages, n, 0);
  }
}
