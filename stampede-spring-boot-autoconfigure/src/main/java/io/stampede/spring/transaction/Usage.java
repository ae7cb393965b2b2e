package io.stampede.spring.transaction;

/**
 * Tells whether the application uses Stampede. One that has only added the starter must not pay for the watching of its
 * transactions and persistence contexts.
 */
@FunctionalInterface
public interface Usage {

    /** False only if start-up has ended and found no use. It is asked in every transaction, so it must be quick. */
    boolean isPossible();
}
