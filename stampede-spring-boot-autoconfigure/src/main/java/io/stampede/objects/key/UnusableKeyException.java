package io.stampede.objects.key;

/** A value cannot be a key. */
public final class UnusableKeyException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    UnusableKeyException(String what) {
        super("A key cannot be made of " + what + ".");
    }
}
