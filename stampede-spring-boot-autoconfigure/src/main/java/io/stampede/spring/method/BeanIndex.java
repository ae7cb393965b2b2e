package io.stampede.spring.method;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * The application's bean definitions, for all code that searches them. It creates no bean. Creating a bean may reveal
 * its class, so one scan serves until a bean is defined or a singleton is created. Threads that race each make a scan.
 */
public final class BeanIndex {

    /**
     * A bean whose definition is not abstract, and whose type Spring can tell.
     *
     * @param type the bean's class if it {@code exists}, and otherwise the type that it is declared by
     * @param isScopedProxy whether it only stands for another definition, which has a scope
     */
    public record Definition(String name, BeanDefinition source, Class<?> type, boolean exists, boolean isScopedProxy) {

        /** A bean that is declared by one of the application's interfaces shows its annotations only once it exists. */
        public boolean mayHideAnnotations() {
            return !exists && type.isInterface() && !Operation.isFrameworkClass(type);
        }
    }

    private record Scan(
            int definitions,
            int singletons,
            List<Definition> all,
            List<Definition> uncreated,
            Map<Class<?>, List<String>> namesByType) {}

    private final ConfigurableListableBeanFactory factory;
    private volatile @Nullable Scan last;

    public BeanIndex(ConfigurableListableBeanFactory factory) {
        this.factory = factory;
    }

    public ConfigurableListableBeanFactory factory() {
        return factory;
    }

    public List<Definition> all() {
        return scan().all;
    }

    /** The beans that are declared by a type of the application's, and that may turn out to be of any subtype. */
    public List<Definition> uncreated() {
        return scan().uncreated;
    }

    /** The beans of a type, in any scope. Spring remembers such an answer only if it may create factory beans for it. */
    public List<String> namesOf(Class<?> type) {
        Map<Class<?>, List<String>> known = scan().namesByType;
        List<String> names = known.get(type);
        if (names == null) {
            names = List.of(factory.getBeanNamesForType(type, true, false));
            known.put(type, names);
        }
        return names;
    }

    /** The class of a bean, or of its target if it is a proxy. Until the bean exists, it is the type that it is declared by. */
    public Class<?> classOf(String bean) {
        Object created = factory.containsSingleton(bean) ? factory.getSingleton(bean) : null;
        Class<?> type = created instanceof Advised proxy ? proxy.getTargetClass() : factory.getType(bean, false);
        if (type != null && created == null && Proxy.isProxyClass(type) && factory.containsBeanDefinition(bean)) {
            // Spring reports the class of the proxy that an earlier instance has got.
            type = factory.getMergedBeanDefinition(bean).getResolvableType().resolve(type);
        }
        return type == null ? Object.class : ClassUtils.getUserClass(type);
    }

    /** The scope of a bean, or of the bean behind it if it is a scoped proxy. It is empty if none is set. */
    public String scopeOf(String bean) {
        String target = ScopedProxyUtils.getTargetBeanName(bean);
        String name = factory.containsBeanDefinition(target) ? target : bean;
        String scope = factory.containsBeanDefinition(name)
                ? factory.getMergedBeanDefinition(name).getScope()
                : null;
        return scope == null ? "" : scope;
    }

    private Scan scan() {
        int definitions = factory.getBeanDefinitionCount();
        int singletons = factory.getSingletonCount();
        Scan scan = last;
        if (scan == null || scan.definitions != definitions || scan.singletons != singletons) {
            List<Definition> all = read();
            List<Definition> uncreated = all.stream()
                    .filter(bean -> !bean.exists && !bean.isScopedProxy && !Operation.isFrameworkClass(bean.type))
                    .toList();
            scan = new Scan(definitions, singletons, all, uncreated, new ConcurrentHashMap<>());
            last = scan;
        }
        return scan;
    }

    private List<Definition> read() {
        List<Definition> all = new ArrayList<>();
        for (String name : factory.getBeanDefinitionNames()) {
            BeanDefinition source = factory.getBeanDefinition(name);
            boolean exists = factory.containsSingleton(name);
            Class<?> type = source.isAbstract() ? null : factory.getType(name, false);
            if (type != null) {
                boolean proxy = factory.containsBeanDefinition(ScopedProxyUtils.getTargetBeanName(name));
                all.add(new Definition(name, source, type, exists, proxy));
            }
        }
        return List.copyOf(all);
    }
}
