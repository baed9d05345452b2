"""Upload a model and its card to the Hugging Face Hub."""

from argparse import ArgumentParser, Namespace

from ..console import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="a checkpoint; 'pretrained' is the shipped one")
    parser.add_argument("repository", metavar="REPO", help="such as your-name/sarcasm")
    parser.add_argument("--public", action="store_true", help="make a new repository public (default: private)")
    parser.add_argument("--dry_run", action="store_true", help="list the files, and upload nothing")
    parser.epilog = "The token comes from `hf auth login` or HF_TOKEN."


def run(args: Namespace) -> None:
    from ..publishing import push, ready_folder

    if args.dry_run:
        with ready_folder(args.folder, args.repository) as folder:
            say(f"Would upload these to {args.repository} ({'public' if args.public else 'private'} if it is new):")
            for file in sorted(folder.iterdir()):
                print(f"{file.stat().st_size:>12,}  {file.name}")
    else:
        print(push(args.folder, args.repository, private=not args.public))
