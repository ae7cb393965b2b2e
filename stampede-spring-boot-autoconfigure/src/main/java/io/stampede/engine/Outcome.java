package io.stampede.engine;

import io.stampede.store.CopyOnRead;
import org.jspecify.annotations.Nullable;

/** How a wait for a flight ends. */
sealed interface Outcome {

    /** The value, or {@link CopyOnRead} of it. */
    record Loaded(@Nullable Object content) implements Outcome {}

    record Failed(Throwable cause) implements Outcome {}

    /** For joiners: it failed in a transaction that writes, and so perhaps for what that has not committed. */
    record FailedInTransaction(Throwable cause) implements Outcome {}

    enum Signal implements Outcome {
        /** Look in the store again. */
        RETRY,
        /** No value is coming soon: fall back if you can, else look again. */
        STALLED,
        /** For the leader: another node is loading, so wait with the joiners. */
        FOLLOW,
        /** For the leader: load for yourself alone. */
        ALONE
    }
}
