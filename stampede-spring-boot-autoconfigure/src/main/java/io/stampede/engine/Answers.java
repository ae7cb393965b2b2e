package io.stampede.engine;

/**
 * Tells the exceptions that are an upstream's answer, such as "gone" or "forbidden", from those that show it to be in
 * trouble. An answer is never hidden behind an old value, and says nothing against the upstream's health.
 */
@FunctionalInterface
public interface Answers {

    /** Takes every exception for a failure. */
    Answers NONE = thrown -> false;

    boolean isAnswer(Throwable thrown);
}
