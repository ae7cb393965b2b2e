package io.stampede.bootstrap.selfcall;

import io.stampede.annotation.Operation;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/** A bean's class with its supertypes, as bytecode refers to them. */
final class BeanClass {

    private final Class<?> type;
    private final ClassFiles files;
    private final Set<String> supertypes = new HashSet<>();
    private final Set<String> ofInterfaces = new HashSet<>();
    private final Set<String> annotatedNames = new HashSet<>();
    private final Map<Method, Optional<Operation>> operations = new HashMap<>();

    /** For each name and descriptor, the method that a virtual call runs. */
    private final Map<String, Method> virtual = new HashMap<>();

    /** The private methods, each under its class, name and descriptor. */
    private final Map<String, Method> hidden = new HashMap<>();

    BeanClass(Class<?> type, List<Operation> annotated, ClassFiles files) {
        this.type = type;
        this.files = files;
        annotated.forEach(operation -> annotatedNames.add(operation.method().getName()));
        add(type);
    }

    private void add(@Nullable Class<?> each) {
        if (each == null || each == Object.class || !supertypes.add(Type.getInternalName(each))) {
            return;
        }
        for (Method method : Proxy.isProxyClass(each) ? new Method[0] : each.getDeclaredMethods()) {
            if (Modifier.isStatic(method.getModifiers())) {
                continue;
            }
            if (Modifier.isPrivate(method.getModifiers())) {
                hidden.put(Type.getInternalName(each) + signature(method), method);
            } else {
                virtual.computeIfAbsent(signature(method), unused -> implementation(method));
                if (each.isInterface()) {
                    ofInterfaces.add(signature(method));
                }
            }
        }
        add(each.getSuperclass());
        List.of(each.getInterfaces()).forEach(this::add);
    }

    /** A JDK proxy, such as a Spring Data repository, has no code but the default methods of its interfaces. */
    private Method implementation(Method method) {
        return Proxy.isProxyClass(type) ? method : AopUtils.getMostSpecificMethod(method, type);
    }

    boolean isOrExtends(String owner) {
        return supertypes.contains(owner);
    }

    /** Whether the class is declared inside the bean's class or one of its supertypes. */
    boolean encloses(String owner) {
        return supertypes.stream().anyMatch(each -> owner.startsWith(each + "$"));
    }

    /** The method that this call means when the bean is its receiver, with overrides and bridges resolved. */
    @Nullable
    Method resolve(MethodCode.Call call) {
        String signature = call.name() + call.descriptor();
        return hidden.getOrDefault(call.owner() + signature, virtual.get(signature));
    }

    @Nullable
    Operation operation(Executable executable) {
        return executable instanceof Method method
                        && annotatedNames.contains(method.getName())
                        && !Modifier.isPrivate(method.getModifiers())
                ? operations
                        .computeIfAbsent(method, unused -> Optional.ofNullable(Operation.find(method, type)))
                        .orElse(null)
                : null;
    }

    /** The constructors and the methods in which a call of the bean can begin. Helpers come last. */
    List<Executable> entrances() {
        List<Executable> all = new ArrayList<>(virtual.values());
        all.addAll(hidden.values());
        all.addAll(List.of(type.getDeclaredConstructors()));
        return all.stream()
                .filter(each -> !each.isSynthetic() && !runsOnProxy(each))
                .distinct()
                .sorted(Comparator.comparing(this::isHelper).thenComparing(Executable::getName))
                .toList();
    }

    /** Whether the method is meant for the bean's own use, so that its calls count as those of its callers. */
    boolean isHelper(Executable executable) {
        return executable instanceof Method
                && ((executable.getModifiers() & (Modifier.PRIVATE | Modifier.PROTECTED)) != 0
                        || runsOnProxy(executable))
                && operation(executable) == null;
    }

    /** A proxy cannot pass a final method on, so there {@code this} is the proxy. */
    private boolean runsOnProxy(Executable executable) {
        return (executable.getModifiers() & (Modifier.FINAL | Modifier.PRIVATE)) == Modifier.FINAL
                && !ofInterfaces.contains(signature(executable));
    }

    @Nullable
    MethodCode code(Executable executable) {
        return methodsOf(Type.getInternalName(executable.getDeclaringClass())).get(signature(executable));
    }

    /** The code that a static call, a constructor's call or a call through {@code super} runs. */
    @Nullable
    MethodCode code(MethodCode.Call call) {
        String signature = call.name() + call.descriptor();
        MethodCode code = methodsOf(call.owner()).get(signature);
        // The class that a call names may only inherit the method.
        boolean above = false;
        for (Class<?> each = type; code == null && each != null; each = each.getSuperclass()) {
            String name = Type.getInternalName(each);
            code = above ? methodsOf(name).get(signature) : null;
            above |= name.equals(call.owner());
        }
        return code;
    }

    Map<String, MethodCode> methodsOf(String owner) {
        return files.methodsOf(owner);
    }

    String describe(Executable executable) {
        String owner = ClassUtils.getQualifiedName(executable.getDeclaringClass());
        return executable instanceof Method ? owner + "." + executable.getName() : "The constructor of " + owner;
    }

    private static String signature(Executable executable) {
        return executable instanceof Method method
                ? method.getName() + Type.getMethodDescriptor(method)
                : "<init>" + Type.getConstructorDescriptor((Constructor<?>) executable);
    }
}
