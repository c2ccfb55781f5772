/** A refusal from the server, or a call that the SDK could not carry out. */
export class MusterError extends Error {
  /**
   * @param {string} code an error code of the protocol, such as "lobby_full"
   * @param {string} message
   * @param {number} [retryAfterMs]
   */
  constructor(code, message, retryAfterMs = 0) {
    super(message);
    this.name = "MusterError";
    this.code = code;
    /** How long to wait after "rate_limited". */
    this.retryAfterMs = retryAfterMs;
  }

  /**
   * @param {any} error whatever was caught, or a reply's `error`
   * @returns {MusterError}
   */
  static from(error) {
    if (error instanceof MusterError) return error;
    return new MusterError(typeof error?.code === "string" ? error.code : "internal", error?.message ?? String(error), error?.retry_after_ms);
  }

  /** Whether the same call may succeed later. */
  get temporary() {
    return this.code === "unavailable" || this.code === "rate_limited";
  }
}
