package io.stampede.spring.adopt;

import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.Operation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;

/** Lists what the beans' cache annotations say, as Spring's own parser reads them. It creates no bean. */
public final class CacheSurvey {

    /** One annotation of Spring's on one method. */
    public record Use(Class<?> type, Method method, CacheOperation operation) {

        public String methodName() {
            return Arrays.stream(method.getParameterTypes())
                    .map(Class::getSimpleName)
                    .collect(Collectors.joining(",", type.getName() + "." + method.getName() + "(", ")"));
        }
    }

    private CacheSurvey() {}

    /** The uses of each cache, in order of its name. */
    public static Map<String, List<Use>> of(BeanIndex beans) {
        CacheOperationSource parser = new AnnotationCacheOperationSource(/* publicMethodsOnly= */ false);
        Map<String, List<Use>> uses = new TreeMap<>();
        for (BeanIndex.Definition bean : beans.all()) {
            Class<?> type = beans.classOf(bean.name());
            for (Method method : Operation.methodsOf(type)) {
                for (CacheOperation operation : parse(parser, method, type)) {
                    operation
                            .getCacheNames()
                            .forEach(name -> uses.computeIfAbsent(name, unused -> new ArrayList<>())
                                    .add(new Use(type, method, operation)));
                }
            }
        }
        return uses;
    }

    /** Spring rejects a malformed annotation itself, if it ever makes a proxy for the bean. */
    private static Collection<CacheOperation> parse(CacheOperationSource parser, Method method, Class<?> type) {
        try {
            Collection<CacheOperation> operations = parser.getCacheOperations(method, type);
            return operations == null ? List.of() : operations;
        } catch (IllegalStateException malformed) {
            return List.of();
        }
    }
}
