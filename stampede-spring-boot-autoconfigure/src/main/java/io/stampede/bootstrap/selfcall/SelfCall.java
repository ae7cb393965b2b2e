package io.stampede.bootstrap.selfcall;

import io.stampede.annotation.Operation;
import java.util.StringJoiner;

/**
 * A call on {@code this} that goes without the caching or the evictions of the method that it calls.
 *
 * @param place the source file and line, or an empty text
 */
record SelfCall(String caller, Operation callee, String place) {

    /** What is wrong, and the fix. */
    String message() {
        StringJoiner loss = new StringJoiner(" and ");
        if (callee.isCached()) {
            loss.add("is not cached");
        }
        if (!callee.evictions().isEmpty()) {
            loss.add("evicts nothing");
        }
        return caller + " calls " + callee.method().getName() + callee.signature() + " on 'this'"
                + (place.isEmpty() ? "" : " (" + place + ")") + ". That call bypasses Spring's proxy, so it " + loss
                + ". Move one of the two methods to another bean, or inject the bean into itself with @Lazy and call"
                + " that. If the bypass is meant, let both call a method that has no annotation.";
    }
}
