package io.stampede.spring.startup;

import io.stampede.core.policy.SetupException;
import io.stampede.spring.aop.AdviceOrder;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.StartupCheck;
import java.util.ArrayList;
import java.util.List;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.FactoryBean;

/**
 * Checks that annotated singletons have our advice, and that method security runs before it. For beans that are created
 * later, Stampede's advisor checks the order on the first call.
 */
record ProxyCheck(AnnotatedBeans annotated) implements StartupCheck {

    @Override
    public List<SetupException> problems(BeanIndex beans) {
        List<SetupException> problems = new ArrayList<>();
        for (String name : beans.factory().getSingletonNames()) {
            Object bean = beans.factory().getSingleton(name);
            if (bean == null || bean instanceof FactoryBean) {
                continue;
            }
            Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
            var operations = Operation.allOf(type);
            if (operations.isEmpty()) {
                continue;
            }
            if (bean instanceof Advised proxy) {
                try {
                    operations.stream()
                            .filter(Operation::isCached)
                            .forEach(
                                    each -> new AdviceOrder(proxy, each.method(), type, each).requireSecurityOutside());
                } catch (SetupException securityInside) {
                    problems.add(securityInside);
                }
            } else if (annotated.find(bean) != null || !annotated.knows(name)) {
                problems.add(new SetupException(
                        "Bean '" + name + "' has no proxy, so the annotation on " + operations.get(0)
                                + " does nothing.",
                        "Let Spring create the bean, and do not inject it into a BeanPostProcessor without @Lazy."));
            }
        }
        return problems;
    }
}
