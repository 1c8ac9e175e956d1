package stemcrown.beast;

import beast.base.core.Description;
import beast.base.core.Input;
import beast.base.evolution.tree.Tree;
import beast.base.inference.Operator;
import beast.base.inference.StateNode;
import beast.base.util.Randomizer;
import java.util.List;

@Description("Draws the ages of a subtree from their exact conditional prior. It returns a Hastings "
        + "ratio, so it is right whatever else the posterior holds.")
public class SubtreeRedraw extends Operator {
    public final Input<CalibratedBirthDeath> priorInput =
            new Input<>("prior", "The prior to draw from.", Input.Validate.REQUIRED);
    public final Input<Double> wholeTreeInput = new Input<>("wholeTree",
            "The chance of redrawing the whole tree, and not a random node's subtree.", 0.05);

    @Override
    public void initAndValidate() {
        if (!(wholeTreeInput.get() >= 0 && wholeTreeInput.get() <= 1)) {
            throw new IllegalArgumentException("wholeTree must lie from 0 to 1");
        }
    }

    @Override
    public double proposal() {
        Tree tree = priorInput.get().tree();
        tree.startEditing(this);
        int node = Randomizer.nextDouble() < wholeTreeInput.get()
                ? tree.getRoot().getNr()
                : tree.getLeafNodeCount() + Randomizer.nextInt(tree.getInternalNodeCount());
        return priorInput.get().redraw(tree.getNode(node));
    }

    @Override
    public List<StateNode> listStateNodes() {
        return List.of(priorInput.get().tree());
    }
}
