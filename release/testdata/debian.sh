# The package's part of docs/operations.md, with the unit's own command in place of systemd.
mount -t tmpfs tmpfs "$PWD" && cd "$PWD"
mount -t tmpfs tmpfs /run
for top in etc usr var; do
  mkdir -p $top/upper $top/work
  mount -t overlay overlay -o lowerdir=/$top,upperdir="$PWD/$top/upper",workdir="$PWD/$top/work" /$top
done
ip link set lo up
PATH=/usr/sbin:/usr/bin

package=$DIST/muster_${VERSION}_amd64.deb
enabled=/etc/systemd/system/multi-user.target.wants/muster.service
dpkg -i "$package"
test -e $enabled
unit=/lib/systemd/system/muster.service
systemd-analyze verify $unit
muster version
muster demo

start() {
  setpriv --reuid muster --regid muster --clear-groups $(sed -n 's/^ExecStart=//p' $unit) &
  timeout 45 sh -c 'until muster health 2>/dev/null; do sleep 0.1; done'
}
stop() { kill $! && wait $!; }

printf 'games:\n  - id: arena\n' >>/etc/muster/muster.yaml
muster serve --config /etc/muster/muster.yaml --check >/dev/null
start
muster doctor --server http://127.0.0.1:7780 --game arena
muster secrets admin --data /var/lib/muster >/dev/null
muster backup --data /var/lib/muster muster.backup
cp /var/lib/muster/secret muster.secret
stop

rm /var/lib/muster/*
cp muster.secret /var/lib/muster/secret
muster restore --force --data /var/lib/muster muster.backup
chown -R muster: /var/lib/muster
start
stop

dpkg --remove muster
dpkg -i "$package"
test -e $enabled
systemctl disable muster
dpkg -i "$package"
test ! -L $enabled
grep -q '^  - id: arena' /etc/muster/muster.yaml
systemctl enable muster
dpkg --purge muster
test ! -L $enabled -a ! -e /usr/bin/muster -a -s /var/lib/muster/muster.db
echo "the data is kept"
