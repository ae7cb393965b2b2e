package io.stampede.spring.startup;

import io.stampede.objects.model.MethodCode.CallSite;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReachableCode;
import io.stampede.spring.method.ReachableCode.Reached;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.springframework.asm.Type;
import org.springframework.context.annotation.Bean;

/**
 * Reads bytecode to tell whether an object's code asks who is calling, through a thread local or a scoped bean. It follows
 * calls through the object's own packages, and one class beyond them. Deeper in a library, a thread local is mostly a buffer.
 */
final class ThreadLocalReads {

    /** Matches the start of a call, which is written as {@code owner.name}. */
    private static final Pattern READ = Pattern.compile(String.join(
            "|",
            "[^.]*ThreadLocal\\.get",
            "java/lang/ScopedValue\\.",
            "org/springframework/[^.]*ContextHolder\\.",
            "org/slf4j/MDC\\.get",
            "jakarta/servlet/http/"));

    private final BeanIndex beans;
    private final Class<?> type;

    private final String ownPackages;

    ThreadLocalReads(BeanIndex beans, Class<?> type) {
        this.beans = beans;
        this.type = type;
        ownPackages = ReachableCode.ownPackages(type);
    }

    /** Nothing tells which lambda of its class an object is, so all of that class's lambdas for the interface count. */
    boolean exist() {
        ReachableCode code = new ReachableCode(beans, (caller, call) -> isOwn(caller));
        int lambda = type.getName().indexOf("$$Lambda");
        if (lambda < 0) {
            return anyReads(code.from(type, outsideBeanMethods()));
        }
        Class<?> declaring = ReachableCode.load(type.getName().substring(0, lambda), type);
        return ReachableCode.withinClass().from(declaring, method -> true).stream()
                .flatMap(Reached::calls)
                .filter(call -> Type.getInternalName(type.getInterfaces()[0]).equals(call.callback()))
                .anyMatch(call -> reads(declaring, call) || anyReads(code.behind(declaring, call)));
    }

    private boolean isOwn(Class<?> caller) {
        return caller.getName().startsWith(ownPackages);
    }

    /** A {@code @Bean} method makes another object. A lambda is reached through the method that declares it. */
    private Predicate<String> outsideBeanMethods() {
        List<String> beanMethods = Operation.methodsOf(type).stream()
                .filter(method -> method.isAnnotationPresent(Bean.class))
                .map(ReachableCode::signatureOf)
                .toList();
        return method -> !method.startsWith("lambda$") && !beanMethods.contains(method);
    }

    private boolean anyReads(List<Reached> methods) {
        return methods.stream().anyMatch(method -> method.calls().anyMatch(call -> reads(method.type(), call)));
    }

    private boolean reads(Class<?> caller, CallSite call) {
        return READ.matcher(call.owner() + "." + call.name()).lookingAt()
                || (call.isVirtual() && isOwn(caller) && hasScopedBean(ReachableCode.load(call.owner(), caller)));
    }

    private boolean hasScopedBean(Class<?> called) {
        return !ReachableCode.beansOf(called, beans).stream()
                .map(beans::scopeOf)
                .allMatch(TenantCacheManagers.SHARED_SCOPES::contains);
    }
}
