package io.stampede.core.load;

import io.stampede.core.load.ReadDecision.Finding;
import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One key of one call. It is settled once it has a value or a failure. Only one thread at a time works on a call, so
 * nothing here is locked.
 */
final class PendingKey {

    final int position;
    final Address address;
    final KeyState keyState;

    /** Whether the caller loads this key only for themselves, so that nobody joins and nothing is stored. */
    boolean unshared;

    /** Whether the caller's next unshared load may fall back on the entry that they found before they waited. */
    boolean keepsFallback;

    /** Whether a load that the caller started now would miss their thread locals, so that its value is not stored. */
    boolean lacksThreadState;

    /** Whether this call is an inner layer of a running load of the key, which is counted in its place. */
    boolean innerLayer;

    /** Whether the caller's own call of the method has returned a value, which is then the original and not a copy. */
    boolean loadedByCaller;

    /** The entry that the last look-up found. It may have expired. */
    @Nullable
    Entry found;

    /** What that entry is to the caller. */
    Finding finding = Finding.NOTHING;

    /** The tickets that were valid at the last look-up. */
    Set<Long> validTickets = Set.of();

    /** What the round does for this key once the caller's own load has begun or, if it blocks, has ended. */
    @Nullable
    Supplier<CompletableFuture<Void>> wait;

    /** Whether the caller has waited for somebody else's load. */
    boolean hasWaited;

    /** Whether a leader has withheld a value of this key from the caller. */
    boolean wasWithheld;

    /** The class of the exception with which a load of this key has failed in another caller's transaction. */
    @Nullable
    Class<?> failureInOtherTransaction;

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

    /** Has the caller run their method as part of the outer layer's load, which alone stores a value. */
    void loadAsInnerLayer() {
        unshared = true;
        innerLayer = true;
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
