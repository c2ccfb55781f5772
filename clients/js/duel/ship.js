// How one ship flies. The host runs this to decide, and each player runs it to
// predict, so it knows of nothing but the ship, its items and one input.
// Distances are in arena units, and times in ticks.

export const TICK_MS = 1000 / 30, WIDTH = 1200, HEIGHT = 900;
export const SUN = { x: WIDTH / 2, y: HEIGHT / 2, radius: 44, well: 250 };
export const RADIUS = 20, HULL = 3, SHOT_SPEED = 17;
export const LEFT = 1, RIGHT = 2, THRUST = 4, FIRE = 8, USE = 16;
const TURN = 0.13, ENGINE = 0.5, DRAG = 0.965, RELOAD = 8;

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {vx: number, vy: number}} Body */
/** @typedef {Body & {id: number, life: number, seeker: boolean}} Shot */
/**
 * @typedef {Body & {angle: number, spin: number, thrust: boolean, color: number, lives: number, hull: number,
 *   respawn: number, reload: number, shield: number, cloak: number, fired: number, shots: Shot[]}} Ship
 * Shots belong to their ship, so that they too are predicted.
 */

/** @type {Record<string, (ship: Ship) => void>} */
export const ITEMS = {
  shield: (ship) => (ship.shield = 120),
  cloak: (ship) => (ship.cloak = 150),
  seeker: (ship) => shoot(ship, ship.angle, true),
  nova(ship) {
    for (let i = 0; i < 16; i++) shoot(ship, ship.angle + (i * Math.PI) / 8);
  },
};

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(b.x - a.x, b.y - a.y);
/** @type {(from: Point, to: Point) => number} */
export const bearing = (from, to) => Math.atan2(to.y - from.y, to.x - from.x);
/** @type {(from: number, to: number) => number} The shorter way round. */
export const turnBetween = (from, to) => Math.atan2(Math.sin(to - from), Math.cos(to - from));

/**
 * @param {Ship} ship
 * @param {string[]} items
 * @param {number} input
 */
export function fly(ship, items, input) {
  for (const shot of ship.shots) drift(shot, shot.seeker ? 0 : 1.6);
  ship.shots = ship.shots.filter((shot) => --shot.life > 0 && distance(shot, SUN) > SUN.radius);
  if (!ship.hull) return;
  for (const timer of /** @type {const} */ (["reload", "shield", "cloak"])) ship[timer] = Math.max(ship[timer] - 1, 0);

  // A turn starts gently, so that a tap can aim.
  const turn = (input & RIGHT ? TURN : 0) - (input & LEFT ? TURN : 0);
  ship.spin = turn && (ship.spin + turn) / 2;
  ship.angle += ship.spin;
  ship.thrust = Boolean(input & THRUST);
  if (ship.thrust) push(ship, ship.angle, ENGINE);
  ship.vx *= DRAG;
  ship.vy *= DRAG;
  drift(ship, 0.5);
  if (ship.x < RADIUS || ship.x > WIDTH - RADIUS) ship.vx = Math.abs(ship.vx) * Math.sign(SUN.x - ship.x);
  if (ship.y < RADIUS || ship.y > HEIGHT - RADIUS) ship.vy = Math.abs(ship.vy) * Math.sign(SUN.y - ship.y);

  if (input & FIRE && !ship.reload) {
    shoot(ship, ship.angle);
    ship.reload = RELOAD;
  }
  if (input & USE) ITEMS[items.shift() ?? ""]?.(ship);
}

/**
 * @param {Body} body
 * @param {number} angle
 * @param {number} force
 */
export function push(body, angle, force) {
  body.vx += Math.cos(angle) * force;
  body.vy += Math.sin(angle) * force;
}

/**
 * @param {Body} body
 * @param {number} weight
 */
function drift(body, weight) {
  push(body, bearing(body, SUN), weight * Math.max(1 - distance(body, SUN) / SUN.well, 0));
  body.x += body.vx;
  body.y += body.vy;
}

/**
 * @param {Ship} ship
 * @param {number} angle
 */
function shoot(ship, angle, seeker = false) {
  const [x, y] = [ship.x + Math.cos(angle) * RADIUS, ship.y + Math.sin(angle) * RADIUS];
  const shot = { id: ship.fired++, x, y, vx: ship.vx / 3, vy: ship.vy / 3, life: seeker ? 120 : 42, seeker };
  push(shot, angle, seeker ? 8 : SHOT_SPEED);
  ship.shots.push(shot);
}
