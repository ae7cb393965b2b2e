package io.stampede.adopt;

import io.stampede.annotation.Operation;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/** The methods of all beans whose annotations name a cache, by the cache's name. */
final class CacheUses {

    private static final String JSR_107 = "javax.cache.annotation.";
    private static final List<String> JSR_107_ANNOTATIONS =
            List.of("CacheResult", "CachePut", "CacheRemove", "CacheRemoveAll");

    private final Map<String, Map<String, Operation>> spring = new TreeMap<>();
    private final Map<String, Set<String>> jsr107 = new TreeMap<>();

    CacheUses(ConfigurableListableBeanFactory beans, AdoptedCaches parser) {
        boolean hasJsr107 = ClassUtils.isPresent(JSR_107 + "CacheResult", beans.getBeanClassLoader());
        for (String bean : beans.getBeanDefinitionNames()) {
            Class<?> declared = beans.getBeanDefinition(bean).isAbstract() ? null : beans.getType(bean, false);
            Class<?> type = beans.getSingleton(bean) instanceof Advised proxy ? proxy.getTargetClass() : declared;
            if (type == null) {
                continue;
            }
            for (Method method : Operation.methodsOf(type)) {
                add(method, type, parse(parser, method, type));
                if (hasJsr107) {
                    addJsr107(method, type);
                }
            }
        }
    }

    /** Spring rejects a malformed annotation itself if it ever makes a proxy for the bean. */
    private static Collection<CacheOperation> parse(AdoptedCaches parser, Method method, Class<?> type) {
        try {
            return parser.operationsOf(method, type);
        } catch (IllegalStateException malformed) {
            return List.of();
        }
    }

    private void add(Method method, Class<?> type, Collection<CacheOperation> operations) {
        for (CacheOperation operation : operations) {
            Operation use = Operation.adopting(method, type, operations);
            operation
                    .getCacheNames()
                    .forEach(name -> spring.computeIfAbsent(name, unused -> new TreeMap<>())
                            .putIfAbsent(use.toString(), use));
        }
    }

    private void addJsr107(Method method, Class<?> type) {
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        for (String kind : JSR_107_ANNOTATIONS) {
            MergedAnnotation<?> annotation = annotations.get(JSR_107 + kind);
            if (annotation.isPresent()) {
                String name = annotation.getString("cacheName");
                MergedAnnotation<?> defaults = MergedAnnotations.from(type, SearchStrategy.TYPE_HIERARCHY)
                        .get(JSR_107 + "CacheDefaults");
                jsr107.computeIfAbsent(
                                name.isEmpty() && defaults.isPresent() ? defaults.getString("cacheName") : name,
                                unused -> new LinkedHashSet<>())
                        .add("@" + kind + " on " + ClassUtils.getQualifiedMethodName(method));
            }
        }
    }

    /** The names in annotations of either kind. */
    Set<String> names() {
        Set<String> names = new LinkedHashSet<>(spring.keySet());
        names.addAll(jsr107.keySet());
        return names;
    }

    List<Operation> methodsOf(String cache) {
        return List.copyOf(spring.getOrDefault(cache, Map.of()).values());
    }

    /** Describes each JSR-107 annotation that names the cache. */
    Set<String> jsr107Of(String cache) {
        return jsr107.getOrDefault(cache, Set.of());
    }
}
