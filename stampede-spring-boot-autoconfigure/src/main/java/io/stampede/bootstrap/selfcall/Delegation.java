package io.stampede.bootstrap.selfcall;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.annotation.Operation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;

/**
 * A call from one annotated method to another of the same bean. It loses nothing if the caller's own annotations do all
 * that those of the callee would have done. To compare their expressions, both are written in the caller's arguments.
 *
 * @param passed the receiver and the arguments of the call, as arguments of the caller
 */
record Delegation(Operation caller, Operation callee, List<Origin> passed) {

    private static final Pattern VARIABLE = Pattern.compile("#([\\p{L}\\p{N}_$]+)");

    /** Stands for a value that the caller's expressions cannot name, and so equals nothing in them. */
    private static final String OTHER = "#?";

    boolean losesNothing() {
        return sharesEntry()
                && callee.evictions().stream()
                        .allMatch(lost -> caller.evictions().stream().anyMatch(own -> covers(own, lost)));
    }

    /** A batch and its method for one key fill the same entries, whichever of them calls the other. */
    private boolean sharesEntry() {
        StampedeSafe own = caller.safe();
        StampedeSafe lost = callee.safe();
        if (lost == null || own == null) {
            return lost == null;
        }
        return !own.name().isBlank()
                && own.name().equals(lost.name())
                && (caller.batch()
                        || callee.batch()
                        || sameKey(own.key(), own.keyGenerator(), lost.key(), lost.keyGenerator()));
    }

    private boolean covers(StampedeEvict own, StampedeEvict lost) {
        if (!own.condition().isBlank() && !ofCaller(own.condition()).equals(ofCallee(lost.condition()))) {
            return false;
        }
        List<String> ownTags = List.of(own.tags()).stream().map(this::ofCaller).toList();
        if (!List.of(lost.tags()).stream().map(this::ofCallee).allMatch(ownTags::contains)) {
            return false;
        }
        if (!lost.allEntries() && !evictsKey(lost)) {
            return true;
        }
        return own.name().equals(lost.name())
                && (own.allEntries()
                        || (evictsKey(own)
                                && evictsKey(lost)
                                && sameKey(own.key(), own.keyGenerator(), lost.key(), lost.keyGenerator())));
    }

    private static boolean evictsKey(StampedeEvict evict) {
        return !evict.allEntries()
                && (evict.tags().length == 0
                        || !evict.key().isBlank()
                        || !evict.keyGenerator().isBlank());
    }

    private boolean sameKey(String own, String ownGenerator, String lost, String lostGenerator) {
        return ownGenerator.equals(lostGenerator)
                && ofCaller(keyOf(own, caller)).equals(ofCallee(keyOf(lost, callee)));
    }

    private static String keyOf(String expression, Operation operation) {
        return expression.isBlank()
                ? IntStream.range(0, operation.arity()).mapToObj(i -> "#p" + i).collect(Collectors.joining(","))
                : expression;
    }

    private String ofCaller(String expression) {
        return rewrite(expression, caller, index -> "#" + (index + 1), "#own");
    }

    private String ofCallee(String expression) {
        return rewrite(
                expression,
                callee,
                index -> index + 1 < passed.size() && passed.get(index + 1) instanceof Origin.Argument argument
                        ? "#" + argument.index()
                        : OTHER,
                OTHER);
    }

    /** @param otherwise what stands for a variable that is no argument, such as {@code #result} */
    private static String rewrite(
            String expression, Operation operation, IntFunction<String> argument, String otherwise) {
        return VARIABLE.matcher(expression.strip()).replaceAll(variable -> {
            for (int i = 0; i < operation.arity(); i++) {
                if (namesOf(operation, i).contains(variable.group(1))) {
                    return Matcher.quoteReplacement(argument.apply(i));
                }
            }
            return otherwise;
        });
    }

    private static List<String> namesOf(Operation operation, int index) {
        List<String> names = new ArrayList<>(List.of("p" + index, "a" + index));
        for (Method method : List.of(operation.annotated(), operation.method())) {
            @Nullable String[] declared = new DefaultParameterNameDiscoverer().getParameterNames(method);
            if (declared != null && index < declared.length) {
                names.add(String.valueOf(declared[index]));
            }
        }
        return names;
    }
}
