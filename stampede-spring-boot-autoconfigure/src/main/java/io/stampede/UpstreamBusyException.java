package io.stampede;

/**
 * Thrown to a caller for whom no cached value can be served, after they have waited {@code max-wait} for a load or
 * found the queue of their budget full. The message names the property to change.
 */
public class UpstreamBusyException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    /** Creates the exception with its message. */
    public UpstreamBusyException(String message) {
        super(message);
    }
}
