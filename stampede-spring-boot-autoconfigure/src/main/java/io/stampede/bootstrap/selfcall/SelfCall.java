package io.stampede.bootstrap.selfcall;

import io.stampede.annotation.Operation;

/**
 * A call on {@code this} that goes without the caching or the evictions of the method that it calls.
 *
 * @param place the source file and line, or an empty text
 */
record SelfCall(String caller, Operation callee, String place) {

    /** What is wrong, and the fix. */
    String message() {
        String loss = callee.evictions().isEmpty()
                ? "is not cached"
                : callee.safe() == null ? "evicts nothing" : "is not cached and evicts nothing";
        return caller + " calls " + callee.method().getName() + callee.signature() + " on 'this'"
                + (place.isEmpty() ? "" : " (" + place + ")") + ". That call bypasses Spring's proxy, so it " + loss
                + ". Move one of the two methods to another bean, or inject the bean into itself with @Lazy and call"
                + " that. If the bypass is meant, let both call a method that has no annotation.";
    }
}
