package io.stampede.spring.context;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;

/**
 * Recognizes the singleton beans of a context and of its parents, and the objects behind their proxies. It creates no
 * bean. It is safe for use by many threads: each may list the beans anew, and the last list stays.
 */
public final class SingletonBeans implements Predicate<Object> {

    private record Listed(int count, Set<Object> beans) {}

    private final List<ConfigurableBeanFactory> factories = new ArrayList<>();
    private volatile Listed listed = new Listed(-1, Set.of());

    public SingletonBeans(ConfigurableBeanFactory beans) {
        for (Object next = beans;
                next instanceof ConfigurableBeanFactory factory;
                next = factory.getParentBeanFactory()) {
            factories.add(factory);
        }
    }

    @Override
    public boolean test(Object object) {
        int count = 0;
        for (ConfigurableBeanFactory factory : factories) {
            count += factory.getSingletonCount();
        }
        Listed current = listed;
        if (current.count != count) {
            current = new Listed(count, list());
            listed = current;
        }
        return current.beans.contains(object);
    }

    private Set<Object> list() {
        Set<Object> beans = Collections.newSetFromMap(new IdentityHashMap<>());
        for (ConfigurableBeanFactory factory : factories) {
            for (String name : factory.getSingletonNames()) {
                Object bean = factory.getSingleton(name);
                while (bean != null && beans.add(bean)) {
                    bean = AopProxyUtils.getSingletonTarget(bean);
                }
            }
        }
        return beans;
    }
}
