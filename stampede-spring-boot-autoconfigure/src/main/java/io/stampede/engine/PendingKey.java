package io.stampede.engine;

import io.stampede.store.Address;
import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import org.jspecify.annotations.Nullable;

/** One key of one call, until it is settled. Only one thread at a time works on a call, so nothing here is locked. */
final class PendingKey {

    final int position;
    final Address address;
    final KeyState keyState;

    /** Whether the caller loads this key for themselves alone. */
    boolean alone;

    /** The entry that the last look found, which may have expired. */
    @Nullable
    Entry held;

    /** Whether the caller has waited for somebody else's load. */
    boolean followed;

    /** The type of exception that somebody else's transaction has met with this key. */
    @Nullable
    Class<?> othersFailure;

    private boolean settled;
    private @Nullable Object value;
    private @Nullable Throwable failure;

    PendingKey(int position, Address address, KeyState keyState) {
        this.position = position;
        this.address = address;
        this.keyState = keyState;
    }

    Object key() {
        return address.key();
    }

    void succeed(@Nullable Object value) {
        this.value = value;
        settled = true;
    }

    void fail(Throwable failure) {
        this.failure = failure;
        settled = true;
    }

    boolean isSettled() {
        return settled;
    }

    @Nullable
    Object value() {
        return value;
    }

    @Nullable
    Throwable failure() {
        return failure;
    }
}
