package io.stampede.spring.startup;

import io.stampede.core.cache.NamedCache;
import io.stampede.objects.model.Sharing;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.method.Operation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.KotlinDetector;

/** Finds the cached methods that may do some of their work on another thread, where no SQL can be traced to their load. */
public final class OffThreadMethods {

    private OffThreadMethods() {}

    /** The name of one such method of this cache. */
    public static Optional<String> find(NamedCache cache, AnnotatedBeans beans, Adoption adoption) {
        List<String> members =
                cache.members().stream().map(NamedCache.CacheMethod::method).toList();
        Stream<String> found = cache.policy().adopted()
                ? adoption.uses().values().stream()
                        .flatMap(List::stream)
                        .filter(use -> members.contains(use.methodName()) && leavesThread(use.type(), use.method()))
                        .map(use -> use.methodName())
                : beans.all().stream()
                        .flatMap(bean -> Operation.allOf(bean.type()).stream())
                        .filter(each -> members.contains(each.toString()) && leavesThread(each.owner(), each.method()))
                        .map(Object::toString);
        return found.findFirst();
    }

    private static boolean leavesThread(Class<?> type, Method method) {
        try {
            return Sharing.isDeferred(method.getReturnType())
                    || KotlinDetector.isSuspendingFunction(method)
                    || new ThreadHandOffs(type).in(method);
        } catch (RuntimeException | LinkageError e) {
            LogFactory.getLog(OffThreadMethods.class).debug("The code of " + method + " cannot be read.", e);
            return false;
        }
    }
}
