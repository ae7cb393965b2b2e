package io.stampede;

/** Who reloads a value that can still be served. */
public enum Refresh {
    /** {@link #BACKGROUND} if {@code staleWhileRevalidate} is set, else {@link #CALLER}. */
    AUTO,
    /**
     * One caller reloads the value on their own thread, and so with all of their thread locals. Meanwhile the other
     * callers are served the cached value.
     */
    CALLER,
    /**
     * A background thread reloads the value, so no caller waits. It gets the caller's security, locale, logging and
     * tracing context, and the application's {@code TaskDecorator} beans are applied. If the key or the {@link
     * KeyScope} comes out differently on that thread, nothing is stored and the cache goes back to {@link #CALLER}.
     */
    BACKGROUND
}
