// Asks again and again whether the disk has changed, but only while someone can see the answer.

const GAP_MS = 1000;
// Where looking is slow, it takes no more than a sixth of the time.
const RESTS = 5;

export class Follower {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  timer;
  isLooking = false;

  /**
   * @param {HTMLElement} element
   * @param {() => Promise<void>} look
   */
  constructor(element, look) {
    this.element = element;
    this.look = look;
  }

  async wake() {
    clearTimeout(this.timer);
    if (this.isLooking || document.hidden || !this.element.checkVisibility({ visibilityProperty: true })) return;
    this.isLooking = true;
    const began = performance.now();
    // The page says by itself when Tripod is away.
    await this.look().catch(() => {});
    this.isLooking = false;
    this.timer = setTimeout(() => this.wake(), Math.max(GAP_MS, RESTS * (performance.now() - began)));
  }
}
