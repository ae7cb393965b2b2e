package io.stampede.spring.method;

import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.objects.model.ClassInfo;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A method of a bean, with Stampede's annotations from wherever in its hierarchy they stand.
 *
 * @param method the most specific declaration
 * @param owner the type that resolves its generics: the bean's class, or its interface if the class is a JDK proxy
 * @param annotated the declaration that has the annotations, whose parameter names may differ
 */
public record Operation(
        Method method,
        Class<?> owner,
        Method annotated,
        @Nullable StampedeSafe safe,
        boolean batch,
        List<StampedeEvict> evictions) {

    private static final Pattern FRAMEWORK =
            Pattern.compile("(javax?|jakarta|io\\.micrometer|org\\.springframework(?!\\.samples))\\.");

    /** Reading annotations is slow, and start-up asks for those of a class several times. */
    private static final ClassValue<Map<Method, Operation>> BY_METHOD = ClassInfo.perClass(type -> {
        Map<Method, Operation> found = new LinkedHashMap<>();
        methodsOf(type).forEach(method -> found.computeIfAbsent(method, unused -> search(method, type)));
        return Collections.unmodifiableMap(found);
    });

    /** The operations of a bean of this class, each under every declaration that leads to it. */
    public static Map<Method, Operation> byMethod(Class<?> beanClass) {
        return BY_METHOD.get(ClassUtils.getUserClass(beanClass));
    }

    /** The operations of a bean of this class, each once. */
    public static List<Operation> allOf(Class<?> beanClass) {
        Map<Method, Operation> distinct = new LinkedHashMap<>();
        byMethod(beanClass).values().forEach(operation -> distinct.putIfAbsent(operation.method, operation));
        return List.copyOf(distinct.values());
    }

    /**
     * The operation that a call of this method runs on a bean of this class, or null if it has none of our annotations.
     */
    public static @Nullable Operation find(Method called, Class<?> beanClass) {
        Operation known = byMethod(beanClass).get(called);
        return known != null ? known : search(called, beanClass);
    }

    private static @Nullable Operation search(Method called, Class<?> beanClass) {
        Class<?> owner = ownerOf(called, ClassUtils.getUserClass(beanClass));
        Method method = mostSpecific(called, owner);
        Operation operation = read(method, owner, method);
        if (operation != null || owner.isInterface() || method.getDeclaringClass() == owner) {
            return operation;
        }
        // A class can implement an annotated interface by a method that it inherits from elsewhere.
        for (Class<?> type : ClassUtils.getAllInterfacesForClassAsSet(owner)) {
            Method declared = ClassUtils.getMethodIfAvailable(type, method.getName(), method.getParameterTypes());
            operation = operation != null || declared == null ? operation : read(method, owner, declared);
        }
        return operation;
    }

    private static Method mostSpecific(Method called, Class<?> owner) {
        return owner.isInterface()
                ? BridgeMethodResolver.findBridgedMethod(
                        ClassUtils.getMethod(owner, called.getName(), called.getParameterTypes()))
                : AopUtils.getMostSpecificMethod(called, owner);
    }

    private static Class<?> ownerOf(Method called, Class<?> type) {
        if (type.isInterface() || Proxy.isProxyClass(type)) {
            for (Class<?> each : type.isInterface() ? new Class<?>[] {type} : type.getInterfaces()) {
                if (ClassUtils.hasMethod(each, called.getName(), called.getParameterTypes())) {
                    return each;
                }
            }
            return Object.class;
        }
        return type;
    }

    private static @Nullable Operation read(Method method, Class<?> owner, Method from) {
        MergedAnnotations annotations = MergedAnnotations.from(from, SearchStrategy.TYPE_HIERARCHY);
        MergedAnnotation<StampedeSafe> safe = annotations.get(StampedeSafe.class);
        List<MergedAnnotation<StampedeEvict>> evictions = annotations.stream(StampedeEvict.class)
                .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
                .toList();
        boolean batch = annotations.isPresent(StampedeBatch.class);
        if (!safe.isPresent() && evictions.isEmpty() && !batch) {
            return null;
        }
        Object source = safe.isPresent() || evictions.isEmpty()
                ? safe.getSource()
                : evictions.get(0).getSource();
        return new Operation(
                method,
                owner,
                source instanceof Method declaration ? declaration : method,
                safe.isPresent() ? safe.synthesize() : null,
                batch,
                evictions.stream().map(MergedAnnotation::synthesize).toList());
    }

    /**
     * Whether the class belongs to the JDK or a framework. Those have none of our annotations, and scanning them would
     * slow start-up. Classes under {@code org.springframework.samples} count as an application's.
     */
    public static boolean isFrameworkClass(Class<?> type) {
        return FRAMEWORK.matcher(type.getName()).lookingAt() && !Proxy.isProxyClass(type);
    }

    /** Every method that a bean of this class has, private and static ones too. */
    public static Set<Method> methodsOf(Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        Set<Method> methods = new LinkedHashSet<>();
        if (isFrameworkClass(type)) {
            return methods;
        }
        if (!Proxy.isProxyClass(type)) {
            ReflectionUtils.doWithMethods(type, methods::add, ReflectionUtils.USER_DECLARED_METHODS);
        }
        ClassUtils.getAllInterfacesForClassAsSet(type).forEach(each -> methods.addAll(List.of(each.getMethods())));
        return methods;
    }

    /** Whether calls read through a cache. */
    public boolean isCached() {
        return safe != null;
    }

    /** Whether the annotations stand in a superclass or an interface, from which other classes can have them too. */
    public boolean isInherited() {
        return annotated.getDeclaringClass() != owner;
    }

    /** The number of parameters, not counting the continuation that Kotlin adds to a suspending function. */
    public int arity() {
        return method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
    }

    /** The parameter types by their simple names, such as {@code (long,String)}. */
    public String signature() {
        return signature(Class::getSimpleName);
    }

    /** The parameter types by their full names, such as {@code (long,java.lang.String)}. */
    public String qualifiedSignature() {
        return signature(Class::getTypeName);
    }

    private String signature(Function<Class<?>, String> typeName) {
        return Arrays.stream(method.getParameterTypes(), 0, arity())
                .map(typeName)
                .collect(Collectors.joining(",", "(", ")"));
    }

    @Override
    public String toString() {
        return owner.getName() + "." + method.getName() + signature();
    }
}
