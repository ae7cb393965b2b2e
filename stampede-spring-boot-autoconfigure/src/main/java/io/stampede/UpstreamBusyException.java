package io.stampede;

/**
 * The caller had no value to fall back on, and waited {@code max-wait} or was refused a place in the queue. The message
 * names the upstream and the property to change.
 */
public class UpstreamBusyException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    /** Creates the exception with its message. */
    public UpstreamBusyException(String message) {
        super(message);
    }
}
