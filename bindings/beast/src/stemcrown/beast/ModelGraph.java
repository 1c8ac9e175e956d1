package stemcrown.beast;

import beast.base.core.BEASTInterface;
import beast.base.inference.CompoundDistribution;
import beast.base.inference.Distribution;
import beast.base.inference.MCMC;
import beast.base.inference.Operator;
import beast.base.inference.distribution.ParametricDistribution;
import beast.base.inference.distribution.Prior;
import beast.base.inference.parameter.RealParameter;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.math.MathException;

/** Questions about the objects of the user's XML. */
final class ModelGraph {
    private ModelGraph() {}

    /** Those of this class that have it as an input, in no lasting order. */
    static <T extends BEASTInterface> Stream<T> users(BEASTInterface object, Class<T> type) {
        return object.getOutputs().stream().filter(type::isInstance).map(type::cast);
    }

    /** The same for terms of the posterior, in its order, without those that are only logged. */
    static <T extends Distribution> List<T> terms(BEASTInterface object, Class<T> type) {
        return users(object, type).filter(term -> placeOf(term) != null)
                .sorted(Comparator.comparing(ModelGraph::placeOf)).toList();
    }

    private static String placeOf(Distribution term) {
        for (CompoundDistribution whole : terms(term, CompoundDistribution.class)) {
            int index = whole.pDistributions.get().indexOf(term);
            if (index >= 0) { // With sampleFromPrior, the likelihood has been taken out.
                return placeOf(whole) + String.format("%09d", index);
            }
        }
        return users(term, MCMC.class).findAny().isPresent() ? "" : null;
    }

    static List<ParametricDistribution> priorsOf(RealParameter parameter) {
        return terms(parameter, Prior.class).stream().map(prior -> prior.distInput.get()).toList();
    }

    /**
     * Whether the user lets it take any value. A weight of 0 fixes a parameter, and some operators
     * fix a sum, although the posterior says nothing of either.
     */
    static boolean isFree(RealParameter parameter, List<Operator> operators) {
        return parameter.getState() != null && parameter.isEstimatedInput.get()
                && operators.stream().anyMatch(
                        operator -> operator.getWeight() > 0 && operator.listStateNodes().contains(parameter))
                && parameter.getOutputs().stream().noneMatch(
                        user -> user.getClass().getName().matches(".*(DeltaExchange|ConstrainedSum).*"));
    }

    /** These objects, and all that they are computed from. */
    static Set<BEASTInterface> sources(Collection<? extends BEASTInterface> objects) {
        Set<BEASTInterface> found = new HashSet<>(objects);
        for (Deque<BEASTInterface> left = new ArrayDeque<>(objects); !left.isEmpty();) {
            left.pop().listActiveBEASTObjects().stream().filter(found::add).forEach(left::push);
        }
        return found;
    }

    /** Roughly the sd of the log of its variable's distance from `zero`; infinite if it cannot say. */
    static double logSpread(ParametricDistribution distribution, double zero) {
        try {
            double spread = Math.abs(Math.log((distribution.inverseCumulativeProbability(0.84) - zero)
                    / (distribution.inverseCumulativeProbability(0.16) - zero))) / 2;
            return spread > 0 ? spread : Double.POSITIVE_INFINITY;
        } catch (MathException | RuntimeException improper) {
            return Double.POSITIVE_INFINITY;
        }
    }
}
