package io.stampede.spring.startup;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.MethodCode.CallSite;
import io.stampede.spring.method.ReachableCode;
import io.stampede.spring.method.ReachableCode.Reached;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a class's bytecode to tell whether its methods pass work to other threads, as a parallel stream does. A library may
 * do so too, but it can call a bean only if it is given a lambda that makes the call, or an object that leads to the bean.
 */
final class ThreadHandOffs {

    /** Matches the start of a call, which is written as {@code owner.name(descriptor)}. */
    private static final Pattern HAND_OFF = Pattern.compile(String.join(
            "|",
            "[^.]+\\.parallel(Stream)?\\(\\)Ljava/util/stream/",
            "java/util/concurrent/Complet\\w+\\.\\w+Async\\(",
            "java/util/concurrent/(ForkJoin|StructuredTaskScope)",
            "(java|org/springframework)/[^.]*Executor\\w*\\.(execute|submit|invoke|schedule)",
            "java/lang/Thread[^.]*\\.start",
            "reactor/core/scheduler/Schedulers\\.",
            "kotlinx/coroutines/Dispatchers\\."));

    /** The JDK's streams, collections and {@code Optional} run a lambda on their caller's thread. */
    private static final Pattern SAME_THREAD = Pattern.compile("java/(lang/Iterable|util/(stream/)?\\w+)");

    private final Class<?> type;

    ThreadHandOffs(Class<?> type) {
        this.type = type;
    }

    /** Whether this method is seen to hand work off. */
    boolean in(Method method) {
        return callsOf(ReachableCode.signatureOf(method)::equals).stream().anyMatch(ThreadHandOffs::isHandOff);
    }

    /**
     * Whether a call from this method towards an inner layer could be made on another thread. Constructors count too,
     * because they may leave a lambda in a field.
     *
     * @param method null for every method of the class
     * @param way the internal names of the types through which the inner layer can be reached
     * @param cached the names of the cache's methods. A call of any other method of this class is not one of the proxy.
     */
    boolean mayCallElsewhere(@Nullable Method method, Set<String> way, Set<String> cached) {
        String start = method == null ? "" : ReachableCode.signatureOf(method);
        Predicate<CallSite> leadsOn = call ->
                way.contains(call.owner()) && (!ReachableCode.declares(type, call) || cached.contains(call.name()));
        for (CallSite call : callsOf(each -> each.startsWith(start) || each.startsWith("<init>"))) {
            if (isHandOff(call)
                    || (!ReachableCode.declares(type, call) && way.stream().anyMatch(each -> takes(call, each)))
                    || (mayRunElsewhere(call) && following(call).anyMatch(leadsOn))) {
                return true;
            }
        }
        // A class file may be missing, as in a native image.
        return ReachableCode.ownSupertypes(type).stream()
                .anyMatch(each -> ClassFile.of(each).instanceFields() == null);
    }

    private List<CallSite> callsOf(Predicate<String> signatures) {
        return ReachableCode.withinClass().from(type, signatures).stream()
                .flatMap(Reached::calls)
                .toList();
    }

    /** The call, and those that it leads to within the class. */
    private Stream<CallSite> following(CallSite call) {
        List<Reached> behind = ReachableCode.withinClass().behind(type, call);
        return Stream.concat(Stream.of(call), behind.stream().flatMap(Reached::calls));
    }

    /** Whether this is a lambda, unless the later calls that take one of its type are known to stay on the thread. */
    private static boolean mayRunElsewhere(CallSite lambda) {
        String callback = lambda.callback();
        if (callback == null) {
            return false;
        }
        List<String> takers = lambda.caller().calls().stream()
                .dropWhile(call -> !call.equals(lambda))
                .filter(call -> call.callback() == null && takes(call, callback))
                .map(CallSite::owner)
                .toList();
        return takers.isEmpty() || !takers.stream().allMatch(SAME_THREAD.asMatchPredicate());
    }

    private static boolean takes(CallSite call, String type) {
        int position = call.descriptor().indexOf("L" + type + ";");
        return position >= 0 && position < call.descriptor().indexOf(')');
    }

    private static boolean isHandOff(CallSite call) {
        return HAND_OFF.matcher(call.owner() + "." + call.signature()).lookingAt();
    }
}
