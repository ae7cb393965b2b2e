package io.stampede;

/** Who reloads a value that can still be served. */
public enum Refresh {
    /** {@link #BACKGROUND} if {@code staleWhileRevalidate} is set, else {@link #CALLER}. */
    AUTO,
    /** The one caller who drew the refresh, on their own thread and so with all of their context. */
    CALLER,
    /**
     * An executor, so that nobody waits. It carries the security, locale, logging and tracing context, and applies the
     * application's {@code TaskDecorator}. If the key or scope comes out differently there, nothing is stored and the
     * cache goes back to {@link #CALLER}.
     */
    BACKGROUND
}
