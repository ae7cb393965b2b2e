package io.stampede.bootstrap.selfcall;

import java.util.List;
import java.util.Map;

/**
 * What one method's code does with its values. Classes have their internal names, such as {@code java/util/List}.
 *
 * @param stores what it puts into final fields
 */
record MethodCode(String owner, String name, List<Call> calls, Map<Origin.Field, Origin> stores) {

    enum Dispatch {
        STATIC,
        /** The named method runs even if it is overridden, as in a call of a constructor or through {@code super}. */
        EXACT,
        VIRTUAL
    }

    /**
     * A call, a lambda or a method reference.
     *
     * @param arguments the receiver, if any, and then the others. A lambda or reference has only those that it captures.
     * @param place the source file and line, or an empty text if the class was compiled without them
     */
    record Call(
            Dispatch dispatch, String owner, String name, String descriptor, List<Origin> arguments, String place) {}
}
