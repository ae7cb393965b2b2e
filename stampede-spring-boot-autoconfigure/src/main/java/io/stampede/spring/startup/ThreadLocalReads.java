package io.stampede.spring.startup;

import io.stampede.objects.model.MethodCode.CallSite;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.Operation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.springframework.asm.Type;
import org.springframework.context.annotation.Bean;
import org.springframework.util.ClassUtils;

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

    /** The first two parts of the class's name, such as {@code com.acme.}. */
    private final String ownPackages;

    private final Set<String> followed = new HashSet<>();

    ThreadLocalReads(BeanIndex beans, Class<?> type) {
        this.beans = beans;
        this.type = type;
        ownPackages = type.getName().replaceAll("^(([^.]*\\.){0,2}).*", "$1");
    }

    /** Nothing tells which lambda of its class an object is, so all of that class's lambdas for the interface count. */
    boolean exist() {
        int lambda = type.getName().indexOf("$$Lambda");
        Class<?> declaring = lambda < 0 ? type : load(type.getName().substring(0, lambda));
        ClassCode code = new ClassCode(declaring);
        return lambda < 0
                ? anyReads(code.callsOf(outsideBeanMethods()), true)
                : code.callsOf(method -> true).stream()
                        .filter(call ->
                                Type.getInternalName(type.getInterfaces()[0]).equals(call.callback()))
                        .anyMatch(call -> anyReads(code.following(call), true));
    }

    /** A {@code @Bean} method makes another object. A lambda is reached through the method that declares it. */
    private Predicate<String> outsideBeanMethods() {
        List<String> beanMethods = Operation.methodsOf(type).stream()
                .filter(method -> method.isAnnotationPresent(Bean.class))
                .map(method -> method.getName() + Type.getMethodDescriptor(method))
                .toList();
        return method -> !method.startsWith("lambda$") && !beanMethods.contains(method);
    }

    private boolean anyReads(List<CallSite> calls, boolean follows) {
        return calls.stream()
                .anyMatch(call ->
                        READ.matcher(call.owner() + "." + call.name()).lookingAt() || (follows && leadsToRead(call)));
    }

    /** A call of an interface or a superclass may reach any bean of that type. */
    private boolean leadsToRead(CallSite call) {
        Class<?> owner = load(call.owner().replace('/', '.'));
        String method = ClassCode.methodOf(call);
        if (Operation.isFrameworkClass(owner) || !followed.add(call.owner() + "." + method)) {
            return false;
        }
        List<Class<?>> targets = new ArrayList<>(List.of(owner));
        for (String bean : call.isVirtual() ? beans.namesOf(owner) : List.<String>of()) {
            if (!TenantCacheManagers.SHARED_SCOPES.contains(beans.scopeOf(bean))) {
                return true;
            }
            Class<?> target = beans.factory().getType(bean, false);
            targets.add(target == null ? owner : target);
        }
        return targets.stream()
                .anyMatch(each -> anyReads(
                        new ClassCode(each).callsOf(method::equals),
                        each.getName().startsWith(ownPackages)));
    }

    /** A class that is missing has no code that could run, so {@code Object} stands for it. */
    private Class<?> load(String name) {
        try {
            return ClassUtils.forName(name, type.getClassLoader());
        } catch (ClassNotFoundException | LinkageError missing) {
            return Object.class;
        }
    }
}
