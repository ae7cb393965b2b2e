package io.stampede.core.cache;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Tells the exceptions that are an upstream's answer, such as "gone" or "forbidden", from those that show it to be in
 * trouble. An answer is never hidden behind an old value, and says nothing against the upstream's health.
 */
@FunctionalInterface
public interface Answers {

    /** What an exception holds against its caller. A refusal goes to no other caller, and makes no key back off. */
    enum Refusal {
        NONE,
        /** The caller is not known, as with a 401. That says nothing about the data, so an old value stays. */
        OF_CREDENTIALS,
        /** The caller is known and may not have the data, as with a 403. */
        OF_RIGHTS
    }

    boolean isAnswer(Throwable thrown);

    default Refusal refusalIn(Throwable thrown) {
        return Refusal.NONE;
    }

    /** The exception and then its causes, 16 at most, because a chain of causes can lead back to itself. */
    static List<Throwable> causesOf(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(16)
                .toList();
    }
}
