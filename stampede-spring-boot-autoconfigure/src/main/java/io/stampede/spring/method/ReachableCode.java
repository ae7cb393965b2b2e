package io.stampede.spring.method;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.MethodCode;
import io.stampede.objects.model.MethodCode.CallSite;
import io.stampede.objects.model.Supertypes;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * Follows calls in bytecode, to find the code that a method can reach. That includes its lambdas and the methods that it
 * overrides, but no code of the JDK or of a framework. A <em>signature</em> is a name and a descriptor, such as {@code size()I}.
 *
 * <p>One object returns each method once, however often it is asked. It is not thread-safe, and it creates no bean.
 */
public final class ReachableCode {

    /** A method's code, as it runs in an object of this type. */
    public record Reached(Class<?> type, MethodCode code) {
        public Stream<CallSite> calls() {
            return code.calls().stream();
        }
    }

    private record Target(Class<?> type, String signature) {}

    private static final ClassValue<List<Class<?>>> OWN_SUPERTYPES = ClassInfo.perClass(type -> Supertypes.of(type)
            .filter(each -> !ClassInfo.isJdk(each) && !Operation.isFrameworkClass(each))
            .distinct()
            .toList());

    private final @Nullable BeanIndex beans;
    private final BiPredicate<Class<?>, CallSite> leaves;
    private final Set<Target> seen = new HashSet<>();
    private final Set<Target> dispatched = new HashSet<>();

    /**
     * @param beans those that a call of an interface or a superclass may reach
     * @param leaves whether to follow a call out of the class that makes it. Calls within a class are always followed.
     */
    public ReachableCode(@Nullable BeanIndex beans, BiPredicate<Class<?>, CallSite> leaves) {
        this.beans = beans;
        this.leaves = leaves;
    }

    public static ReachableCode withinClass() {
        return new ReachableCode(null, (caller, call) -> false);
    }

    /** The methods of this type that have such a signature, and the code that they reach. */
    public List<Reached> from(Class<?> type, Predicate<String> signatures) {
        List<Target> starts = new ArrayList<>();
        for (Class<?> each : ownSupertypes(type)) {
            for (String signature : ClassFile.of(each).methods().keySet()) {
                if (signatures.test(signature)) {
                    starts.add(new Target(type, signature));
                }
            }
        }
        return follow(starts);
    }

    /** The code that one call reaches. */
    public List<Reached> behind(Class<?> caller, CallSite call) {
        return follow(targetsOf(caller, call));
    }

    private List<Reached> follow(List<Target> targets) {
        List<Reached> found = new ArrayList<>();
        for (int i = 0; i < targets.size(); i++) {
            Target target = targets.get(i);
            for (Class<?> each : seen.add(target) ? ownSupertypes(target.type) : List.<Class<?>>of()) {
                MethodCode code = ClassFile.of(each).methods().get(target.signature);
                if (code != null) {
                    found.add(new Reached(target.type, code));
                    code.calls().forEach(call -> targets.addAll(targetsOf(target.type, call)));
                }
            }
        }
        return found;
    }

    private List<Target> targetsOf(Class<?> caller, CallSite call) {
        List<Target> targets = new ArrayList<>();
        if (declares(caller, call)) {
            targets.add(new Target(caller, call.signature()));
        }
        if (leaves.test(caller, call)) {
            Target named = new Target(load(call.owner(), caller), call.signature());
            targets.add(named);
            if (beans != null && call.isVirtual() && dispatched.add(named)) {
                for (String bean : beansOf(named.type, beans)) {
                    targets.add(new Target(beans.classOf(bean), named.signature));
                }
            }
        }
        return targets;
    }

    /** The beans that a call of this type's methods may reach. Spring's search is slow, and most classes are only data. */
    public static List<String> beansOf(Class<?> type, BeanIndex beans) {
        boolean mayHaveAny = !Operation.isFrameworkClass(type)
                && (Modifier.isAbstract(type.getModifiers())
                        || beans.all().stream().anyMatch(bean -> type.isAssignableFrom(bean.type())));
        return mayHaveAny ? beans.namesOf(type) : List.of();
    }

    /** The type and its superclasses and interfaces, without those of the JDK and of frameworks. */
    public static List<Class<?>> ownSupertypes(Class<?> type) {
        return OWN_SUPERTYPES.get(ClassUtils.getUserClass(type));
    }

    /** Whether the call names one of the type's {@link #ownSupertypes}. */
    public static boolean declares(Class<?> type, CallSite call) {
        String owner = call.owner().replace('/', '.');
        return ownSupertypes(type).stream().anyMatch(each -> each.getName().equals(owner));
    }

    /** The first two parts of the class's name, such as {@code com.acme.}, by which the application's classes are known. */
    public static String ownPackages(Class<?> type) {
        return type.getName().replaceAll("^(([^.]*\\.){0,2}).*", "$1");
    }

    public static String signatureOf(Method method) {
        return method.getName() + Type.getMethodDescriptor(method);
    }

    /** Runs no static initializer. A class of an absent library has no code that could run, so {@code Object} stands for it. */
    public static Class<?> load(String name, Class<?> user) {
        try {
            return ClassUtils.forName(name.replace('/', '.'), user.getClassLoader());
        } catch (ClassNotFoundException | LinkageError missing) {
            return Object.class;
        }
    }
}
