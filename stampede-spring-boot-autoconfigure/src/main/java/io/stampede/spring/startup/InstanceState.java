package io.stampede.spring.startup;

import io.stampede.spring.method.BeanIndex;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the fields in which the instances of a prototype or scoped bean could differ. All instances share the bean's
 * entries, so an answer that depends on such a field would reach other users.
 */
record InstanceState(BeanIndex beans) {

    /** The scopes that have one instance at a time. */
    private static final Set<String> SINGLE = Set.of("", "singleton", "application", "refresh");

    private static final Set<String> LOGGERS = Set.of("Log", "Logger", "KLogger");

    /** Describes the bean's state for a message, or returns null if it has one instance or no state. */
    @Nullable
    String of(String bean, Class<?> type) {
        String scope = beans.scopeOf(bean);
        if (SINGLE.contains(scope)) {
            return null;
        }
        List<String> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(type, field -> fields.add(field.getName()), this::mayDiffer);
        return fields.isEmpty() ? null : "bean '" + bean + "' has the scope " + scope + " and the fields " + fields;
    }

    private boolean mayDiffer(Field field) {
        Value value = field.getAnnotation(Value.class);
        return !Modifier.isStatic(field.getModifiers())
                && !field.isSynthetic()
                && !LOGGERS.contains(field.getType().getSimpleName())
                && !(value != null && !value.value().contains("#{"))
                && !isSingletonBean(field.getType());
    }

    /** A text or a collection is taken for data, even if some bean happens to have its type. */
    private boolean isSingletonBean(Class<?> type) {
        if (type == Object.class
                || BeanUtils.isSimpleProperty(type)
                || Collection.class.isAssignableFrom(type)
                || Map.class.isAssignableFrom(type)) {
            return false;
        }
        String[] names = BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans.factory(), type, true, false);
        return names.length > 0 && Arrays.stream(names).map(beans::scopeOf).allMatch(SINGLE::contains);
    }
}
