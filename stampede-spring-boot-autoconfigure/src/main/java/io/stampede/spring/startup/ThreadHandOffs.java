package io.stampede.spring.startup;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.MethodCode.CallSite;
import io.stampede.spring.method.Operation;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.asm.Type;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;

/** Reads a class's bytecode to tell whether its methods pass work to other threads, as a parallel stream does. */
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

    private final Class<?> type;

    /** The calls that each method makes, under its name and descriptor. An override includes those of the original. */
    private final Map<String, Set<String>> calls = new HashMap<>();

    private final Set<String> ownClasses = new HashSet<>();

    ThreadHandOffs(Class<?> type) {
        this.type = type;
        for (Class<?> each : SelfCall.ownSupertypes(type)) {
            ClassFile file = ClassFile.of(each);
            ownClasses.add(file.name());
            file.methods().forEach((method, code) -> {
                for (CallSite call : code.calls()) {
                    calls.computeIfAbsent(method, unused -> new HashSet<>())
                            .add(call.owner() + "." + call.name() + call.descriptor());
                }
            });
        }
    }

    boolean inAnyMethod() {
        return calls.values().stream().flatMap(Set::stream).anyMatch(ThreadHandOffs::isHandOff)
                || AnnotatedElementUtils.hasAnnotation(type, Async.class)
                || Operation.methodsOf(type).stream()
                        .anyMatch(method -> AnnotatedElementUtils.hasAnnotation(method, Async.class));
    }

    /** Whether this method hands work off, itself or through its lambdas and the other methods of its class. */
    boolean in(Method method) {
        Set<String> seen = new HashSet<>();
        Deque<String> next = new ArrayDeque<>(List.of(method.getName() + Type.getMethodDescriptor(method)));
        while (!next.isEmpty()) {
            for (String call : calls.getOrDefault(next.pop(), Set.of())) {
                if (isHandOff(call)) {
                    return true;
                }
                int dot = call.indexOf('.');
                if (ownClasses.contains(call.substring(0, dot)) && seen.add(call)) {
                    next.add(call.substring(dot + 1));
                }
            }
        }
        return false;
    }

    private static boolean isHandOff(String call) {
        return HAND_OFF.matcher(call).lookingAt();
    }
}
