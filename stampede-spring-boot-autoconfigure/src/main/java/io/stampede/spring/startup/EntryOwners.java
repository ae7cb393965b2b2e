package io.stampede.spring.startup;

import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReachableCode;
import io.stampede.spring.method.ReturnType;
import io.stampede.spring.startup.AnnotatedBeans.Bean;
import java.lang.reflect.AnnotatedElement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Type;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/**
 * Decides which beans have entries of their own within a named cache. Two annotations with one name say that their
 * methods answer alike. One annotation that serves several beans says no such thing.
 *
 * <p>Giving a bean its own entries is always safe, because evictions go by name and key, and reach them all. So nodes
 * need not agree, and a bean gets its own in case of doubt.
 */
final class EntryOwners {

    private final AnnotatedBeans beans;
    private final BeanIndex index;

    /** For each cache name that an annotation gives, the methods of each bean. The monitor covers it and its count. */
    private final Map<String, Map<Bean, List<Operation>>> methodsByCache = new HashMap<>();

    private int beansSorted;

    EntryOwners(AnnotatedBeans beans, BeanIndex index) {
        this.beans = beans;
        this.index = index;
    }

    /** The text that stands for the bean on every node, or null if it shares the entries of the method's cache. */
    @Nullable
    String of(Bean bean, Operation operation) {
        String cache = cacheName(operation);
        if (cache.isEmpty()) {
            return null;
        }
        Class<?> type = operation.owner();
        List<Operation> methods = methodsOf(bean, cache);
        // An inherited annotation counts even with no second heir here, since another node may have one.
        boolean own = methods.stream().anyMatch(Operation::isInherited)
                || mayHaveTwin(bean, type, cache)
                || callsAcrossThreads(bean, operation, cache);
        // A lambda's class has another name in each process.
        String owner = bean.name() + " " + (type.isHidden() ? "" : type.getName());
        if (methods.size() > 1 && callsOwnBeanAcrossThreads(bean, operation, cache)) {
            return owner + " " + operation.method().getName() + operation.qualifiedSignature();
        }
        return own ? owner : null;
    }

    /** Whether another bean is of this class, or has not been created and is declared by a type that allows it. */
    private boolean mayHaveTwin(Bean bean, Class<?> type, String cache) {
        return others(bean, cache).stream()
                        .flatMap(other -> methodsOf(other, cache).stream())
                        .anyMatch(method -> method.owner() == type)
                || index.uncreated().stream()
                        .filter(other -> other.type().isAssignableFrom(type))
                        .anyMatch(other -> !Bean.of(other.name(), type).name().equals(bean.name()));
    }

    /**
     * Whether the method may be the outer one of two layers, and the inner call may come on another thread. Nothing there
     * shows that it belongs to the outer load that it would wait for.
     */
    private boolean callsAcrossThreads(Bean bean, Operation operation, String cache) {
        return others(bean, cache).stream()
                .filter(inner -> leadsTo(operation.owner(), inner.type()))
                .anyMatch(inner -> isAsynchronous(bean, cache)
                        || isAsynchronous(inner, cache)
                        || mayLeaveThread(operation, inner, cache));
    }

    /** A publisher's own calls are recognised on any thread, through Reactor's context. */
    private boolean callsOwnBeanAcrossThreads(Bean bean, Operation operation, String cache) {
        ReturnType.ReturnStyle style = ReturnType.of(operation).style();
        return (style == ReturnType.ReturnStyle.BLOCKING || style == ReturnType.ReturnStyle.FUTURE)
                && leadsTo(operation.owner(), operation.owner())
                && mayLeaveThread(operation, bean, cache);
    }

    /** Whether the method, or a bean between it and the inner layer, could pass the call to another thread. */
    private boolean mayLeaveThread(Operation operation, Bean inner, String cache) {
        Class<?> outer = operation.owner();
        List<Class<?>> between = heldTypes(outer).stream()
                .flatMap(held -> beanClassesOf(held).stream())
                .filter(each -> each != inner.type() && each != outer && leadsTo(each, inner.type()))
                .toList();
        Set<String> way = Stream.concat(between.stream(), Stream.of(outer, inner.type()))
                .flatMap(type -> ReachableCode.ownSupertypes(type).stream())
                .map(Type::getInternalName)
                .collect(Collectors.toSet());
        Set<String> cached = methodsOf(inner, cache).stream()
                .map(each -> each.method().getName())
                .collect(Collectors.toSet());
        return new ThreadHandOffs(outer).mayCallElsewhere(operation.method(), way, cached)
                || between.stream().anyMatch(EntryOwners::hasAsync)
                || between.stream().anyMatch(each -> new ThreadHandOffs(each).mayCallElsewhere(null, way, cached));
    }

    private static boolean hasAsync(Class<?> type) {
        return Stream.<AnnotatedElement>concat(Stream.of(type), Operation.methodsOf(type).stream())
                .anyMatch(each -> AnnotatedElementUtils.hasAnnotation(each, Async.class));
    }

    private boolean leadsTo(Class<?> holder, Class<?> beanClass) {
        return heldTypes(holder).stream().anyMatch(held -> held.isAssignableFrom(beanClass));
    }

    private boolean isAsynchronous(Bean bean, String cache) {
        return methodsOf(bean, cache).stream()
                .anyMatch(method -> ReturnType.of(method).style() != ReturnType.ReturnStyle.BLOCKING);
    }

    /** The application's types that the fields of this class lead to, also through other beans and type arguments. */
    private Set<Class<?>> heldTypes(Class<?> type) {
        Set<Class<?>> held = new HashSet<>();
        Deque<Class<?>> next = new ArrayDeque<>(List.of(type));
        while (!next.isEmpty()) {
            Class<?> holder = next.pop();
            ReflectionUtils.doWithFields(holder, field -> {
                ResolvableType declared = ResolvableType.forField(field, holder);
                for (Class<?> each :
                        List.of(declared.toClass(), declared.getGeneric().toClass())) {
                    if (!Operation.isFrameworkClass(each) && held.add(each)) {
                        next.addAll(beanClassesOf(each));
                    }
                }
            });
        }
        return held;
    }

    private List<Class<?>> beanClassesOf(Class<?> type) {
        return index.namesOf(type).stream()
                .<Class<?>>map(index::classOf)
                .filter(found -> !Operation.isFrameworkClass(found))
                .toList();
    }

    /** The other beans that have a method with this cache name. */
    private synchronized List<Bean> others(Bean bean, String cache) {
        return usersOf(cache).keySet().stream()
                .filter(other -> !other.name().equals(bean.name()))
                .toList();
    }

    private synchronized List<Operation> methodsOf(Bean bean, String cache) {
        return usersOf(cache).getOrDefault(bean, List.of());
    }

    private synchronized Map<Bean, List<Operation>> usersOf(String cache) {
        for (Bean bean : beans.after(beansSorted)) {
            Operation.allOf(bean.type()).stream()
                    .collect(Collectors.groupingBy(this::cacheName))
                    .forEach((name, methods) -> methodsByCache
                            .computeIfAbsent(name, unused -> new HashMap<>())
                            .put(bean, methods));
            beansSorted++;
        }
        return methodsByCache.getOrDefault(cache, Map.of());
    }

    /** The name that the annotation gives, or an empty text. A default name has the bean's name in it already. */
    private String cacheName(Operation operation) {
        String written = operation.safe() == null ? "" : operation.safe().name();
        try {
            String resolved = index.factory().resolveEmbeddedValue(written);
            return (resolved == null ? written : resolved).strip();
        } catch (IllegalArgumentException reportedWhenThatMethodIsBound) {
            return written;
        }
    }
}
