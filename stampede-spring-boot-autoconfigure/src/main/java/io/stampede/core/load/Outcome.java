package io.stampede.core.load;

import io.stampede.core.store.Count;
import io.stampede.objects.copy.CopyOnRead;
import org.jspecify.annotations.Nullable;

/** The answer that a flight gives to its leader or to its joiners. */
sealed interface Outcome {

    /** The load succeeded. The content is the value, or a {@link CopyOnRead} that makes copies of it. */
    record Loaded(@Nullable Object content) implements Outcome {}

    /**
     * The caller gets an exception.
     *
     * @param allowsOldValue whether a caller who has an old value to fall back on gets that instead
     * @param rejection what to count if Stampede itself turned the caller away, or null if a load failed
     * @param returned what the method returned to report the exception, as Kotlin's {@code Result.failure} does. The
     *     caller gets that in place of the exception.
     */
    record Failed(
            Throwable cause,
            boolean allowsOldValue,
            @Nullable Count rejection,
            @Nullable Object returned) implements Outcome {

        Failed(Throwable cause) {
            this(cause, true, null, null);
        }

        static Failed rejected(Throwable cause, Count rejection) {
            return new Failed(cause, true, rejection, null);
        }

        /** The same failure, which no old value may hide. */
        Failed visibly() {
            return new Failed(cause, false, rejection, returned);
        }
    }

    /**
     * For joiners: the load failed in a transaction that can write, perhaps because of that transaction's own changes.
     */
    record FailedInTransaction(Failed failed) implements Outcome {}

    /**
     * For joiners: no other caller can be given the value, as when it holds a stream. Waiting for a further load would
     * put the callers in single file, so each loads for themselves.
     */
    record SingleUse() implements Outcome {}

    /**
     * For joiners: the result may be true only of the leader, as when {@code unless} rejects it or the leader's credentials
     * were refused. Each joiner loads for themselves.
     */
    record Private() implements Outcome {}

    /**
     * For joiners: the value is withheld for a reason that lies with the leader, such as uncommitted data or arguments
     * that changed during the load. Another leader's value may well be shared.
     */
    record Withheld() implements Outcome {}

    enum Signal implements Outcome {
        /** The flight has nothing for this caller, who should look in the store again. */
        RETRY,
        /** No value is coming soon. A caller with a fallback value takes it, and any other looks again. */
        STALLED,
        /** For the leader: another node is loading the key, so the leader waits like a joiner. */
        LEASE_HELD_ELSEWHERE,
        /** For the leader: the store refused a ticket to their transaction, so they load without sharing the result. */
        LOAD_UNSHARED
    }
}
