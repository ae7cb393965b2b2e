package io.stampede.spring.startup;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.MethodCode.CallSite;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReachableCode;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;

/**
 * A place where a bean's class, or a class inside it, names one of the bean's annotated methods in a call or a method
 * reference. The receiver is taken to be {@code this}, so the call would go without the method's caching or evictions.
 *
 * @param place the source file and line, or an empty text
 */
record SelfCall(String caller, Operation callee, String place) {

    /** The superclass of what resumes a suspended Kotlin function. It does so by a call, which is no new call. */
    private static final String KOTLIN_CONTINUATION = "kotlin/coroutines/jvm/internal/ContinuationImpl";

    /** Ends the name of the method that fills in a Kotlin function's default arguments, and then calls the function. */
    private static final String KOTLIN_DEFAULTS = "$default";

    /** There are none in a class with a field of its own type, because that may hold the proxy or another bean. */
    static List<SelfCall> findIn(Class<?> type) {
        List<Class<?>> supertypes = ReachableCode.ownSupertypes(type);
        if (hasFieldOfAny(supertypes)) {
            return List.of();
        }
        Map<String, Operation> annotated = annotatedMethods(type);
        List<SelfCall> found = new ArrayList<>();
        List<ClassFile> files = supertypes.stream()
                .flatMap(each -> withNestedClasses(ClassFile.of(each), each))
                .distinct()
                .toList();
        for (ClassFile file : files) {
            for (CallSite call : callsIn(file)) {
                Operation callee = annotated.get(call.isVirtual() ? call.signature() : call.name());
                if (callee != null && ReachableCode.declares(type, call) && !isAddedByCompiler(file, call)) {
                    String place =
                            file.sourceFile() == null || call.line() == 0 ? "" : file.sourceFile() + ":" + call.line();
                    found.add(new SelfCall(callerOf(file, call), callee, place));
                }
            }
        }
        return found;
    }

    private static List<CallSite> callsIn(ClassFile file) {
        return file.methods().values().stream()
                .flatMap(method -> method.calls().stream())
                .toList();
    }

    /** A field such as an {@code ObjectProvider} of one of the types counts too. */
    private static boolean hasFieldOfAny(List<Class<?>> types) {
        return types.stream()
                .flatMap(type -> Arrays.stream(type.getDeclaredFields()))
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .map(ResolvableType::forField)
                .anyMatch(held -> types.contains(held.toClass())
                        || types.contains(held.getGeneric().toClass()));
    }

    /** Each operation under the name and descriptor of every method that leads to it, and under its name for Kotlin. */
    private static Map<String, Operation> annotatedMethods(Class<?> type) {
        Map<String, Operation> annotated = new HashMap<>();
        Operation.byMethod(type).forEach((method, operation) -> {
            annotated.put(ReachableCode.signatureOf(method), operation);
            annotated.put(method.getName() + KOTLIN_DEFAULTS, operation);
        });
        return annotated;
    }

    private static Stream<ClassFile> withNestedClasses(ClassFile file, Class<?> outermost) {
        Stream<ClassFile> nested =
                file.nested().stream().flatMap(name -> withNestedClasses(ClassFile.of(name, outermost), outermost));
        return Stream.concat(Stream.of(file), nested);
    }

    private static boolean isAddedByCompiler(ClassFile file, CallSite call) {
        return call.caller().isBridge()
                || call.caller().name().endsWith(KOTLIN_DEFAULTS)
                || KOTLIN_CONTINUATION.equals(file.superclass());
    }

    /** The method in whose source the call stands. The name of a lambda's body has that method's name in it. */
    private static String callerOf(ClassFile file, CallSite call) {
        String owner = (file.enclosingMethod() == null ? file.name() : Objects.requireNonNull(file.enclosingClass()))
                .replace('/', '.');
        String method = Objects.requireNonNullElse(
                        file.enclosingMethod(), call.caller().name())
                .replaceAll("^lambda\\$|\\$.*", "");
        return method.equals("<init>") || method.equals("new") ? "The constructor of " + owner : owner + "." + method;
    }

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
